package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * Whether a resource has as many devices as it should. It only alerts: a restart would hide the
 * fault.
 */
final class DeviceCountRule {
  static final Duration GRACE = Duration.ofSeconds(1);

  private final Evaluation round;
  private final String resource;
  private final Counts counts;
  private final Optional<ResourceStatus> sent;
  private String detail = "";

  DeviceCountRule(Evaluation round, String resource, Counts counts, Optional<ResourceStatus> sent) {
    this.round = round;
    this.resource = resource;
    this.counts = counts;
    this.sent = sent;
  }

  String detail() {
    return detail;
  }

  /**
   * Without {@code judgeable}, something else is wrong or unknown, and the history stands still.
   */
  AlertState judge(AlertState before, boolean judgeable, ResourceHistory track) {
    boolean hadDevices = track.hadDevices();
    Expected expected = round.expected.get(resource);
    OptionalInt known =
        Stream.of(counts.sent(), counts.kubelet(), counts.node())
            .flatMapToInt(OptionalInt::stream)
            .findFirst();
    if (!judgeable || expected == null || known.isEmpty()) {
      return before.seeing(Symptom.UNVERIFIED, "", round.now).looksWell(false, round.now);
    }
    int have = known.getAsInt();
    int adapters =
        sent.filter(ResourceStatus::hasAdapters)
            .map(ResourceStatus::getAdapters)
            .orElse(expected.adapters());
    if (have == expected.count() && adapters >= expected.adapters()) {
      return round.closeIfWell(
          resource, before.seeing(Symptom.HEALTHY, "", round.now), true, Evaluation.HOLD);
    }
    if (!hadDevices && round.isStartingUp()) {
      return before.seeing(Symptom.STARTING, "", round.now);
    }
    detail = describe(have, adapters, expected);
    AlertState episode =
        before
            .seeing(
                Symptom.DEVICES_MISSING, have + "/" + expected.count() + "/" + adapters, round.now)
            .looksWell(false, round.now);
    boolean announced =
        episode.alert().filter(alert -> alert.key().equals(episode.key())).isPresent();
    if (announced
        || !round.hasLasted(
            episode, mayPass(have, hadDevices) ? round.policy.nodeGrace() : GRACE)) {
      return episode;
    }
    // The last rule may have come first by a moment, with the same words.
    if (!track.proof().episode().hasAnnounced(Symptom.DEVICES_MISSING)) {
      round.tell(
          Reason.DEVICES_MISSING,
          resource
              + " "
              + detail
              + " ("
              + counts
              + "). Nothing is restarted, since that would only hide it.");
    }
    return episode.announced(Symptom.DEVICES_MISSING, episode.since());
  }

  /**
   * Whether a count may be one in passing: from a kubelet that has just started, a link that is
   * still coming up, or devices on their way from another pool.
   */
  private boolean mayPass(int have, boolean hadDevices) {
    return sent.map(status -> status.getPending() > 0 || (have == 0 && !hadDevices))
        .orElse(have == 0);
  }

  private String describe(int have, int adapters, Expected expected) {
    String what =
        have == expected.count()
            ? "has only "
                + adapters
                + " of the "
                + expected.adapters()
                + " adapters that it has had"
            : "has "
                + Text.count(have, "healthy device")
                + ", "
                + (have < expected.count() ? "fewer" : "more")
                + " than the "
                + expected.count()
                + " expected from "
                + expected.source();
    boolean ours = !(round.seen.plugin() instanceof PluginView.Foreign);
    String why =
        sent.map(ResourceStatus::getShortfall)
            .orElse(ours ? "no config file defines it on this node" : "");
    return why.isEmpty() ? what : what + ": " + why;
  }
}
