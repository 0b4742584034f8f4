package dev.holdfast.common.kubelet;

import java.util.List;

/** Devices of one resource that the kubelet has given to one container. */
public record PodDevices(String resource, List<String> ids, String pod, String container) {}
