package io.tarn.objects.qos;

import io.tarn.metadata.Names;
import io.tarn.objects.qos.Ceiling.Purpose;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One request's passage through the scheduler, as blocking calls for its own thread. It pays its ceilings before it
 * reads into a buffer, and has a turn only while the server works for it: never while it waits for its client.
 */
public final class Ticket implements Pace {
    /** The sums of all tickets' waits. */
    record Waits(LongAdder ceilingNanos, LongAdder turnNanos) {}

    /** How much of a body is paid for at once, and moved in one turn. */
    private static final int PIECE_BYTES = 256 << 10;

    /** Any longer, and it was waiting for a slow client's form or list, which is no load. */
    private static final long LONGEST_WAIT_FOR_THREAD_NANOS = 250_000_000;

    private static final long CLIENT_CHECK_NANOS = 200_000_000;

    private final Scheduler scheduler;
    private final Waits waits;
    private final Tenant tenant;
    private final Runnable checkClient;
    private final Thread thread = Thread.currentThread();
    private Lane lane;
    private Lane.@Nullable Turn turn;
    private @Nullable Subject source;
    private long waitedNanos;
    private boolean paidRequest;
    private long prepaidBytes;
    private long bytesInTurn;
    private double operationsPerByte;

    Ticket(Scheduler scheduler, Waits waits, Tenant tenant, long arrivedNanos, Runnable checkClient) {
        this.scheduler = scheduler;
        this.waits = waits;
        this.tenant = tenant;
        this.checkClient = checkClient;
        lane = scheduler.lane(tenant, arrivedNanos);
        waitedNanos = isMetered() ? Math.clamp(System.nanoTime() - arrivedNanos, 0, LONGEST_WAIT_FOR_THREAD_NANOS) : 0;
    }

    @Override
    public boolean isMetered() {
        if (!lane.touch()) {
            lane = scheduler.lane(tenant, System.nanoTime());
        }
        return source != null || scheduler.meters(tenant);
    }

    /** Waits until a request with so long a body may start. */
    public void begin(long bodyBytes) {
        if (isMetered()) {
            pay(account -> account.iops, 1, Purpose.OTHER);
            paidRequest = true;
            // Documents, such as listings, are paid for once sent. That debt must not grow for downloads to pay off.
            eachAccount(account -> {
                if (bodyBytes == 0 && account.bandwidth.owesMoreThan(PIECE_BYTES)) {
                    pay(account.bandwidth, 0, Purpose.OTHER);
                }
            });
            lane.count(1, 0);
            if (bodyBytes == 0) {
                takeTurn();
            } else {
                // Its first turn begins once it has its buffers, and bytes to fill them with.
                buy(Math.min(bodyBytes, PIECE_BYTES), bodyBytes > PIECE_BYTES ? Purpose.START_UPLOAD : Purpose.OTHER);
            }
        }
    }

    /** Counts the reply as so many requests, which are paid for as its bytes go. */
    public void countAs(int requests, long replyBytes) {
        operationsPerByte = Math.max(0, requests - 1.0) / (double) Math.max(1, replyBytes);
    }

    @Override
    public void beforeSending(long bytesLeft) {
        buy(Math.min(bytesLeft, PIECE_BYTES) - prepaidBytes, Purpose.OTHER);
        takeTurn();
    }

    @Override
    public Runnable sending(int bytes) {
        if (bytes > 0 && isMetered()) {
            count(bytes);
        }
        Lane.Turn ending = turn;
        turn = null;
        return ending == null ? () -> {} : () -> ending.end(System.nanoTime());
    }

    @Override
    public void received(int bytes) {
        if (bytes > 0 && isMetered()) {
            if (bytesInTurn >= PIECE_BYTES) {
                endTurn();
            }
            buy(bytes - prepaidBytes, Purpose.CONTINUE_UPLOAD);
            takeTurn();
            count(bytes);
        }
    }

    /** Makes it an upload from this bucket, whose ceiling the bytes that are {@link #received} also count against. */
    public void copyFrom(String bucket) {
        Subject from = new Subject(true, Names.bucketOf(bucket));
        source = from.equals(tenant.asBucket()) || scheduler.account(from) == null ? null : from;
        buy(PIECE_BYTES - prepaidBytes, Purpose.START_UPLOAD);
        endTurn();
    }

    @Override
    public void endTurn() {
        if (turn != null) {
            turn.end(System.nanoTime());
            turn = null;
        }
    }

    @Override
    public void refund() {
        if (paidRequest) {
            paidRequest = false;
            lane.count(-1, 0);
            eachAccount(account -> account.iops.spend(-1));
        }
    }

    @Override
    public void close() {
        endTurn();
        if (prepaidBytes != 0) {
            eachAccount(account -> account.bandwidth.spend((double) -prepaidBytes));
            prepaidBytes = 0;
        }
    }

    private void count(int bytes) {
        prepaidBytes -= bytes;
        bytesInTurn += bytes;
        lane.count(bytes * operationsPerByte, bytes);
    }

    private void buy(long bytes, Purpose purpose) {
        if (bytes > 0 && isMetered()) {
            if (operationsPerByte > 0) {
                pay(account -> account.iops, bytes * operationsPerByte, Purpose.OTHER);
            }
            pay(account -> account.bandwidth, (double) bytes, purpose);
            prepaidBytes += bytes;
        }
    }

    private void pay(Function<Account, Ceiling> measure, double amount, Purpose purpose) {
        eachAccount(account -> pay(measure.apply(account), amount, purpose));
    }

    private void pay(Ceiling ceiling, double amount, Purpose purpose) {
        if (ceiling.isSet()) {
            Ceiling.Charge charge = new Ceiling.Charge(amount, purpose, this::wake);
            ceiling.charge(charge, System.nanoTime());
            if (!charge.isGranted()) {
                endTurn();
                await(charge, waits.ceilingNanos(), () -> ceiling.cancel(charge));
            }
        }
    }

    private void eachAccount(Consumer<Account> action) {
        if (scheduler.hasPolicies()) {
            for (Subject subject : source == null
                    ? List.of(tenant.asBucket(), tenant.asIdentity())
                    : List.of(tenant.asBucket(), tenant.asIdentity(), source)) {
                Account account = scheduler.account(subject);
                if (account != null) {
                    action.accept(account);
                }
            }
        }
    }

    private void takeTurn() {
        if (turn == null && isMetered()) {
            Lane.Turn next = lane.enter(this::wake, waitedNanos, System.nanoTime());
            turn = next;
            waitedNanos = 0;
            bytesInTurn = 0;
            if (!next.isGranted()) {
                await(next, waits.turnNanos(), this::endTurn);
            }
        }
    }

    private void wake() {
        LockSupport.unpark(thread);
    }

    private void await(Waiter waiter, LongAdder totalNanos, Runnable giveUp) {
        long start = System.nanoTime();
        try {
            while (!waiter.isGranted()) {
                checkClient.run();
                LockSupport.parkNanos(CLIENT_CHECK_NANOS);
            }
        } catch (RuntimeException gone) {
            giveUp.run();
            throw gone;
        } finally {
            totalNanos.add(System.nanoTime() - start);
        }
    }
}
