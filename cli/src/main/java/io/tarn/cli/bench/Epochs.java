package io.tarn.cli.bench;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Hands out every object's number once an epoch, in a new order each time. It shuffles as it goes, with no pause. */
final class Epochs {
    private final int[] order;
    private final SplittableRandom random = new SplittableRandom();
    private final long total;
    private long given;

    Epochs(int objects, int epochs) {
        order = IntStream.range(0, objects).toArray();
        total = (long) objects * epochs;
    }

    static Epochs endless(int objects) {
        return new Epochs(objects, Integer.MAX_VALUE);
    }

    /** Returns fewer at the end of an epoch, and none after the last. */
    synchronized int[] next(int count) {
        int from = (int) (given % order.length);
        int to = given == total ? from : Math.min(from + count, order.length);
        for (int place = from; place < to; place++) {
            int other = random.nextInt(place, order.length);
            int number = order[other];
            order[other] = order[place];
            order[place] = number;
        }
        given += to - from;
        return Arrays.copyOfRange(order, from, to);
    }
}
