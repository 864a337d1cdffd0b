package io.tarn.objects.mirror;

import io.tarn.metadata.Namespace;
import io.tarn.objects.Managers;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.remote.Remotes;

/** What the leader's passes work with. */
record Workplace(Managers managers, ObjectStore store, Remotes remotes, Ledger ledger, LocalEnd local) {
    /** Unlike the store's, it does not pass for a client's use. */
    Namespace namespace() {
        return managers.namespace();
    }
}
