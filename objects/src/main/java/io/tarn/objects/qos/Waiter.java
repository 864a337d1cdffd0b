package io.tarn.objects.qos;

/** A place in one of the scheduler's queues. Those never block: they say later that it has been let through. */
class Waiter {
    private final Runnable wake;
    private volatile boolean granted;

    /** The waker runs under the queue's lock, and only if the waiter was not let through at once. */
    Waiter(Runnable wake) {
        this.wake = wake;
    }

    final boolean isGranted() {
        return granted;
    }

    final void grant(boolean hadToWait) {
        granted = true;
        if (hadToWait) {
            wake.run();
        }
    }
}
