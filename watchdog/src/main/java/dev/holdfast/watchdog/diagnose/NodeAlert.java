package dev.holdfast.watchdog.diagnose;

/** A firing alert that is not about a single resource. */
public record NodeAlert(Symptom symptom, String detail) {
  public String message() {
    return symptom.describe(detail);
  }
}
