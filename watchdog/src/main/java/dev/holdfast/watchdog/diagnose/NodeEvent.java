package dev.holdfast.watchdog.diagnose;

/** Something to tell the operator, as an event and a log line. Equal notices share one event. */
public record NodeEvent(Reason reason, String message) {}
