package io.tarn.cluster.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandler;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.CorruptedFrameException;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * A message on the wire.
 *
 * <pre>| length of the rest: 4 | version: 1 | id: 8 | length of the label: 1 | label | protobuf |</pre>
 *
 * @param id pairs a reply with its request
 * @param label a request's call; empty in a reply, or the reason of a refusal, whose body is a {@code StringValue}
 */
record Frame(long id, String label, ByteString body) {
    private static final int VERSION = 1;
    private static final int HEAD_BYTES = 14;

    static ChannelHandler splitter() {
        var splitter = new LengthFieldBasedFrameDecoder(Network.MAX_MESSAGE_BYTES + 1024, 0, 4, 0, 4);
        // The default copies a large frame again each time that it outgrows its buffer.
        splitter.setCumulator(ByteToMessageDecoder.COMPOSITE_CUMULATOR);
        return splitter;
    }

    static ByteBuf encode(long id, String label, MessageLite message) {
        int size = message.getSerializedSize();
        if (size > Network.MAX_MESSAGE_BYTES) {
            throw new StoreException(Reason.INTERNAL, "A message between nodes is larger than 16 MiB.");
        }
        int length = HEAD_BYTES + label.length() + size;
        ByteBuf frame = ByteBufAllocator.DEFAULT.directBuffer(length, length);
        frame.writeInt(length - 4).writeByte(VERSION).writeLong(id).writeByte(label.length());
        frame.writeCharSequence(label, US_ASCII);
        try {
            message.writeTo(CodedOutputStream.newInstance(frame.nioBuffer(frame.writerIndex(), size)));
        } catch (IOException e) {
            frame.release();
            throw new UncheckedIOException(e);
        }
        return frame.writerIndex(length);
    }

    /** Makes the one copy of the body, which {@link #parse} shares. */
    static Frame decode(ByteBuf frame) {
        int version = frame.readByte();
        if (version != VERSION) {
            throw new CorruptedFrameException("it speaks version " + version + " of the protocol, not " + VERSION);
        }
        long id = frame.readLong();
        String label = frame.readString(frame.readUnsignedByte(), US_ASCII);
        return new Frame(id, label, UnsafeByteOperations.unsafeWrap(ByteBufUtil.getBytes(frame)));
    }

    /** Fields of bytes are views of the body, so whoever keeps one keeps all of it. */
    static <M> M parse(ByteString body, Parser<M> parser) throws InvalidProtocolBufferException {
        CodedInputStream input = body.newCodedInput();
        input.enableAliasing(true);
        M message = parser.parseFrom(input);
        input.checkLastTagWas(0);
        return message;
    }
}
