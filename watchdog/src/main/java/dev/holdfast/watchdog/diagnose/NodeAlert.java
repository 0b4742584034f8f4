package dev.holdfast.watchdog.diagnose;

/** An announced fault that belongs to no single resource, and is not over. */
public record NodeAlert(Symptom symptom, String detail) {
  public String message() {
    return detail.isEmpty() ? symptom.words() : symptom.words() + ": " + detail;
  }
}
