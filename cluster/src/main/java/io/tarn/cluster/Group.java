package io.tarn.cluster;

import io.tarn.cluster.net.Network;
import java.nio.file.Path;
import java.util.List;

/**
 * How this process takes part in a replicated database.
 *
 * @param name the same in every process
 * @param dirs a folder for each member in this process: none for a client, one, or one on each of several disks
 * @param peers the addresses of the first members; empty if there is no other process
 * @param used whether this process has files that show that the group once existed, so that no new one may be founded
 */
public record Group(String name, List<Path> dirs, Network network, List<String> peers, boolean used) {
    public Group {
        dirs = List.copyOf(dirs);
        peers = peers.stream().distinct().toList();
        if (dirs.isEmpty() && peers.isEmpty()) {
            throw new IllegalArgumentException("the group " + name + " needs a folder or a peer");
        }
    }

    public Group(String name, List<Path> dirs, Network network, List<String> peers) {
        this(name, dirs, network, peers, false);
    }

    /** A group of one, in a process that talks to no other. */
    public static Group alone(String name, Path dir) {
        return new Group(name, List.of(dir), Network.alone(), List.of());
    }
}
