package dev.holdfast.watchdog.observe;

/**
 * A pod, as an event must refer to it.
 *
 * @param name as namespace/name
 * @param uid the kubelet's, by which {@code kubectl describe} also finds a static pod's events
 */
public record PodRef(String name, String uid) {}
