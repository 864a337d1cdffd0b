package io.tarn.objects.mirror;

import static io.tarn.objects.Refusals.refuseUnless;

import io.tarn.objects.Managers;
import io.tarn.objects.proto.Mirror;
import io.tarn.objects.remote.Remotes;
import io.tarn.placement.stored.ColdTarget;
import java.util.List;

/** Keeps apart the folders that mirrors and the cold tier write to: a mirror may overwrite or delete any key in its. */
public record Targets(Managers managers, Remotes remotes) {
    private static final String ADVICE = " Choose another bucket or folder.";

    void requireFree(Mirror mirror) {
        List<Remotes.Entry> known = remotes.list();
        String place = placeOf(known, mirror);
        ColdTarget cold = managers.placement().tiers().policy().getCold();
        refuseUnless(!overlap(place, placeOf(known, cold)), "The cold tier keeps its objects there." + ADVICE);
        requireNoMirror(known, place);
    }

    public void requireFree(ColdTarget cold) {
        List<Remotes.Entry> known = remotes.list();
        requireNoMirror(known, placeOf(known, cold));
    }

    private void requireNoMirror(List<Remotes.Entry> known, String place) {
        for (Mirror other : new Ledger(managers.namespace().documents()).list()) {
            refuseUnless(
                    other.getInward() || !overlap(place, placeOf(known, other)),
                    "The mirror " + other.getName() + " writes there already." + ADVICE);
        }
    }

    private static boolean overlap(String one, String other) {
        return one.startsWith(other) || other.startsWith(one);
    }

    private static String placeOf(List<Remotes.Entry> known, Mirror mirror) {
        return hostOf(known, mirror.getRemote()) + "/" + mirror.getRemoteBucket() + "/" + mirror.getPrefix();
    }

    private String placeOf(List<Remotes.Entry> known, ColdTarget cold) {
        String folder = cold.getPrefix() + managers.namespace().storeId() + "/";
        return hostOf(known, cold.getRemote()) + "/" + cold.getBucket() + "/" + folder;
    }

    /** Two remotes may be one service, with different keys. */
    private static String hostOf(List<Remotes.Entry> known, String name) {
        return known.stream()
                .map(Remotes.Entry::remote)
                .filter(remote -> remote.name().equals(name))
                .map(remote -> remote.url().getAuthority())
                .findAny()
                .orElse(name);
    }
}
