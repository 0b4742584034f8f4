package dev.holdfast.watchdog.alarm;

/** Which pods are a third-party plugin's. */
public record PodSelector(String namespace, String selector) {}
