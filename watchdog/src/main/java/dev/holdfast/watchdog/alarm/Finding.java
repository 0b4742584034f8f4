package dev.holdfast.watchdog.alarm;

import java.util.Optional;

/** What a rule has seen in one observation. The {@link Engine} decides what comes of it. */
public sealed interface Finding {
  /** A finding that can open an alarm, keep it open, or end it. */
  sealed interface Verdict extends Finding permits Fault, Clear, Unknown, Blocked {
    Subject subject();

    Symptom symptom();

    default Detail detail() {
      return Detail.NONE;
    }
  }

  /** The fault is seen to be absent. {@code counts} are the resource's, in words. */
  record Clear(Subject subject, Ending ending, String counts, Optional<Circumstance> circumstance)
      implements Verdict {
    public Clear(Subject subject) {
      this(subject, Ending.RECOVERED, "", Optional.empty());
    }

    public Clear given(Circumstance known) {
      return new Clear(subject, ending, counts, Optional.of(known));
    }

    @Override
    public Symptom symptom() {
      return Symptom.HEALTHY;
    }
  }

  /** Why a fault is absent. */
  enum Ending {
    RECOVERED,
    /** Nothing has come back, but what is left is now the expected count. */
    ACCEPTED,
    /** The resource has no device, and none is expected. */
    GONE
  }

  /**
   * It cannot be told now, so an open alarm stays open. {@code symptom} says what is waited for.
   */
  record Unknown(Subject subject, Symptom symptom, Detail detail) implements Verdict {
    public Unknown(Subject subject, Symptom symptom) {
      this(subject, symptom, Detail.NONE);
    }
  }

  /** The plugin cannot be asked about the resource, which therefore shares the plugin's alarm. */
  record Blocked(Subject subject, Symptom symptom) implements Verdict {}

  /** Something to say once. It is said again only after it was missing from a pass. */
  record Notice(Symptom symptom, String occurrence, String message) implements Finding {
    public Notice {
      symptom.checkIs(Symptom.Severity.NOTICE);
    }

    public Notice(Symptom symptom, String message) {
      this(symptom, "", message);
    }
  }

  /** An action that is called for at once, with no alarm. */
  record Precaution(Action action) implements Finding {}
}
