package io.tarn.cluster;

/**
 * A voter of a group, as its leader sees it.
 *
 * @param lag how many log entries it is behind the leader
 */
public record Member(String id, String address, boolean leader, boolean reachable, long lag) {}
