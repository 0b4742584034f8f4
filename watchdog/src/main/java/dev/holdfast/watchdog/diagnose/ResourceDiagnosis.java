package dev.holdfast.watchdog.diagnose;

import java.util.List;

/**
 * The diagnosis of one resource.
 *
 * @param symptom what the latest observation suggests
 * @param alerts the symptoms of the alerts that are firing
 */
public record ResourceDiagnosis(
    String name,
    boolean thirdParty,
    Counts counts,
    Symptom symptom,
    String detail,
    List<Symptom> alerts) {
  public String message() {
    return symptom.describe(detail);
  }
}
