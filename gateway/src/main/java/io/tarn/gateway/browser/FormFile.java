package io.tarn.gateway.browser;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.ByteSource;
import java.nio.ByteBuffer;

/** A form's file. It reports its end only if its size is allowed and the rest of the form is in order. */
public final class FormFile implements ByteSource {
    private final Form form;
    private final long leastBytes;
    private final long mostBytes;
    private long size;
    private boolean ended;

    public FormFile(Form form, long leastBytes, long mostBytes) {
        this.form = form;
        this.leastBytes = leastBytes;
        this.mostBytes = mostBytes;
    }

    public long mostBytes() {
        return mostBytes;
    }

    @Override
    public int read(ByteBuffer into) {
        int count = ended ? -1 : form.file().read(into);
        size += Math.max(0, count);
        if (size > mostBytes) {
            throw S3Error.EntityTooLarge.because("Your proposed upload exceeds the maximum allowed size.")
                    .with("MaxSizeAllowed", mostBytes);
        }
        if (count < 0 && !ended) {
            if (size < leastBytes) {
                throw S3Error.EntityTooSmall.because("Your proposed upload is smaller than the minimum allowed size.")
                        .with("ProposedSize", size)
                        .with("MinSizeAllowed", leastBytes);
            }
            form.finish();
            ended = true;
        }
        return count;
    }
}
