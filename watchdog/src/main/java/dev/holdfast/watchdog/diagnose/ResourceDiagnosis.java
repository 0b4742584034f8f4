package dev.holdfast.watchdog.diagnose;

import java.util.List;

/**
 * Where one resource stands.
 *
 * @param symptom what the last look suggests
 * @param alerts the faults that have been announced and are not over
 */
public record ResourceDiagnosis(
    String resource, Counts counts, Symptom symptom, String detail, List<Symptom> alerts) {
  public String diagnosis() {
    return detail.isEmpty() ? symptom.words() : symptom.words() + ": " + detail;
  }
}
