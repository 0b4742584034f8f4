package dev.holdfast.watchdog.alarm;

/** A message for the operator, which is logged and sent as a Kubernetes event on the Node. */
public record NodeEvent(Reason reason, String message) {}
