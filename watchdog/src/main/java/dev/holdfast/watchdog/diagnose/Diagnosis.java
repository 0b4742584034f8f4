package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Causes;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A pure function from one observation and the history to what should be done and said. */
public final class Diagnosis {
  private static final Set<Cause> SELF_REPAIRS =
      Set.of(
          Cause.CAUSE_KUBELET_RESTARTED,
          Cause.CAUSE_STREAM_ENDED,
          Cause.CAUSE_SOCKET_DELETED,
          Cause.CAUSE_SUCCESSOR_GONE,
          Cause.CAUSE_DISPLACED);

  private final Round round;
  private final History history;
  private final Map<String, Track> tracks = new TreeMap<>();
  private final List<Finding> findings = new ArrayList<>();

  private Diagnosis(Round round, History history) {
    this.round = round;
    this.history = history;
  }

  public static Verdict of(
      Observation seen,
      Map<String, Expected> expected,
      int budgetLeft,
      Policy policy,
      History history) {
    return new Diagnosis(new Round(seen, expected, budgetLeft, policy, history), history).verdict();
  }

  private Verdict verdict() {
    int missedProbes =
        round.seen.plugin() instanceof PluginView.Silent ? history.missedProbes + 1 : 0;
    ProcessRule process = new ProcessRule(round, history.tracks.keySet());
    Episode plugin = process.judge(history.plugin, missedProbes);
    Optional<Map<String, ConfigFileStatus>> files = history.configFiles;
    switch (round.seen.plugin()) {
      case PluginView.Answering(PluginStatus status) -> {
        judgeServed(status);
        // Two pods read the same files, and one report is enough.
        if (status.getRole() != Role.ROLE_YIELDING) {
          files = Optional.of(ConfigRule.judge(round, files, status));
        }
      }
      case PluginView.Foreign _ -> judgeGuarded();
      case PluginView.Absent _, PluginView.Denied _, PluginView.Silent _ -> carryOver(plugin);
    }
    process.remountIfNeeded();
    return new Verdict(
        new History(history.started, tracks, plugin, missedProbes, round.budgetSpentSaid, files),
        List.copyOf(findings),
        plugin.alert().map(Episode.Alert::symptom),
        round.actions.stream().distinct().toList(),
        List.copyOf(round.notices),
        List.copyOf(round.repairs),
        round.lookAgain);
  }

  private void judgeServed(PluginStatus plugin) {
    for (ResourceStatus resource : plugin.getResourcesList()) {
      String name = resource.getName();
      Track before = history.tracks.getOrDefault(name, Track.NEW);
      Counts counts = round.counts(name, Optional.of(resource));
      String registration = noteRegistration(before.registration(), plugin, resource, counts);
      DeliveryRule rule = new DeliveryRule(round, plugin, resource, counts);
      Episode delivery = rule.judge(before.delivery());
      judgeSupply(
          name,
          counts,
          Optional.of(resource),
          new Track(
              delivery,
              before.supply(),
              registration,
              before.hadDevices() || resource.getHealthy() > 0),
          rule.detail());
    }
    if (round.isRestarting()) {
      // The new process gets a full set of tries for every resource.
      tracks.replaceAll((_, track) ->
          track.delivery().attempts() == 0
              ? track
              : track.withDelivery(
                  track
                      .delivery()
                      .repaired(Repair.Kind.EXIT, 0, round.now.plus(DeliveryRule.REGISTER_GRACE))));
    }
    for (String name : round.expected.keySet()) {
      if (!tracks.containsKey(name) && plugin.getRole() == Role.ROLE_OWNER) {
        Track before = history.tracks.getOrDefault(name, Track.NEW);
        Episode delivery =
            Episode.QUIET.seeing(
                round.isPaused() ? Symptom.PAUSED : Symptom.HEALTHY, "", round.now);
        judgeSupply(
            name,
            round.counts(name, Optional.empty()),
            Optional.empty(),
            before.withDelivery(delivery),
            "");
      }
    }
  }

  private void judgeGuarded() {
    for (String name : round.expected.keySet()) {
      Track before = history.tracks.getOrDefault(name, Track.NEW);
      Counts counts = round.counts(name, Optional.empty());
      boolean hadDevices =
          before.hadDevices() || counts.kubelet().orElse(counts.node().orElse(0)) > 0;
      Episode delivery = new GuardRule(round, name, counts).judge(before.delivery(), hadDevices);
      judgeSupply(
          name, counts, Optional.empty(), new Track(delivery, before.supply(), "", hadDevices), "");
    }
  }

  private void judgeSupply(
      String name,
      Counts counts,
      Optional<ResourceStatus> sent,
      Track track,
      String deliveryDetail) {
    Episode delivery = track.delivery();
    // The Node trails the kubelet by up to ten seconds, which is no fault.
    boolean catchingUp =
        (delivery.symptom() == Symptom.NODE_STALE
                || delivery.symptom() == Symptom.PROBABLY_DISPLACED)
            && !delivery.hasAnnounced(delivery.symptom());
    boolean delivered =
        catchingUp
            || delivery.symptom() == Symptom.HEALTHY
            || delivery.symptom() == Symptom.UNVERIFIED;
    SupplyRule rule = new SupplyRule(round, name, counts, sent);
    Episode supply = rule.judge(track.supply(), delivered, track.hadDevices());
    Track next = new Track(delivery, supply, track.registration(), track.hadDevices());
    tracks.put(name, next);
    if (supply.symptom() == Symptom.DEVICES_MISSING || supply.symptom() == Symptom.STARTING) {
      findings.add(new Finding(name, counts, supply.symptom(), rule.detail(), alerts(next)));
    } else if (catchingUp) {
      findings.add(new Finding(name, counts, Symptom.CATCHING_UP, "", alerts(next)));
    } else {
      findings.add(new Finding(name, counts, delivery.symptom(), deliveryDetail, alerts(next)));
    }
  }

  /**
   * With the plugin out of sight, its resources share its fate, so that each is reported when it is
   * back.
   */
  private void carryOver(Episode plugin) {
    history.tracks.forEach((name, before) -> {
      Episode delivery =
          before.delivery().seeing(plugin.symptom(), "", round.now).looksWell(false, round.now);
      if (plugin.alert().isPresent() && delivery.alert().isEmpty()) {
        Episode.Alert alert = plugin.alert().get();
        Episode announced = delivery.announced(alert.symptom(), alert.opened());
        delivery =
            alert
                .lastRepair()
                .map(kind -> announced.repaired(kind, 0, round.now))
                .orElse(announced);
      }
      Track track = before.withDelivery(delivery);
      tracks.put(name, track);
      findings.add(
          new Finding(
              name, round.counts(name, Optional.empty()), plugin.symptom(), "", alerts(track)));
    });
  }

  private String noteRegistration(
      String before, PluginStatus plugin, ResourceStatus resource, Counts counts) {
    String registration = plugin.getInstance() + "/" + resource.getRegistration();
    if (resource.getRegistration() == 0 || registration.equals(before)) {
      return before;
    }
    // A resource's first registration is no news, and neither are the steps of a handover.
    boolean selfRepair = SELF_REPAIRS.contains(resource.getCause());
    if (!before.isEmpty()
        && (resource.getCause() != Cause.CAUSE_HANDOVER
            || !before.startsWith(plugin.getInstance()))) {
      round.tell(
          Reason.REREGISTERED,
          resource.getName()
              + " was registered again with "
              + Text.count(counts.sent().orElse(0), "healthy device")
              + ", because "
              + Causes.inWords(resource.getCause())
              + ".");
    }
    if (!before.isEmpty() && selfRepair) {
      String cause =
          resource.getCause().name().substring("CAUSE_".length()).toLowerCase(Locale.ROOT);
      round.repairs.add(
          new Repair(
              round.now,
              resource.getName(),
              cause,
              Repair.Kind.REREGISTER,
              Optional.of(Duration.ofNanos(resource.getOutageMicros() * 1000))));
    }
    return registration;
  }

  private static List<Symptom> alerts(Track track) {
    return Stream.of(track.delivery(), track.supply())
        .flatMap(episode -> episode.alert().stream())
        .map(Episode.Alert::symptom)
        .toList();
  }
}
