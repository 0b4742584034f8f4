package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import java.time.Duration;
import java.util.Set;

/**
 * Whether what Holdfast's plugin sent has reached the kubelet and the Node, and what to do if not.
 */
final class RegistrationRule {
  /** A list takes a moment to arrive, so a difference counts only on a second look. */
  static final Duration SECOND_LOOK = Duration.ofMillis(400);

  /** The plugin's own retries come first. */
  static final Duration REGISTER_GRACE = Duration.ofSeconds(10);

  // A plugin makes its socket a moment before it registers.
  private static final Duration SOCKET_LEAD = Duration.ofSeconds(2);
  private static final Duration FIRST_BACK_OFF = Duration.ofSeconds(1);
  private static final Duration SLOWEST = Duration.ofMinutes(1);
  private static final Duration SLOWEST_BLIND = Duration.ofMinutes(10);

  private final Evaluation round;
  private final PluginStatus plugin;
  private final ResourceStatus resource;
  private final Counts counts;
  private CompetingPlugins rivals;
  private String detail = "";

  RegistrationRule(
      Evaluation round,
      PluginStatus plugin,
      ResourceStatus resource,
      Counts counts,
      CompetingPlugins rivals) {
    this.rivals = rivals;
    this.round = round;
    this.plugin = plugin;
    this.resource = resource;
    this.counts = counts;
  }

  String detail() {
    return detail;
  }

  CompetingPlugins rivals() {
    return rivals;
  }

  AlertState judge(AlertState before) {
    Symptom symptom = symptom(before);
    AlertState episode =
        before.seeing(symptom, isMasked(before) ? before.key() : key(symptom), round.now);
    if (symptom == Symptom.NO_STREAM
        && round.policy.repairs()
        && before.symptom() != Symptom.NO_STREAM) {
      round.actions.add(new Action.Wake());
    }
    if (symptom.isFault() && round.hasLasted(episode, grace(symptom))) {
      return repair(announce(episode.looksWell(false, round.now)));
    }
    // Without the kubelet's view, the Node may still be showing the count from before the fault.
    boolean lagging = counts.kubelet().isEmpty() && episode.hasAnnounced(Symptom.DISPLACED);
    return round.closeIfWell(
        resource.getName(),
        episode,
        looksWell(episode),
        lagging ? round.policy.nodeGrace() : Evaluation.HOLD);
  }

  private String key(Symptom symptom) {
    if (symptom == Symptom.NO_STREAM) {
      return plugin.getInstance();
    }
    return (symptom == Symptom.DISPLACED && counts.kubelet().orElse(1) == 0
            ? emptied()
            : registration())
        + resource.getHealthyDigest();
  }

  /**
   * Whether a changed list has hidden a displacement. It restores the count over the old stream,
   * while Allocate still goes to the process that has gone.
   */
  private boolean isMasked(AlertState before) {
    return before.key().startsWith(emptied())
        && !before.key().equals(emptied() + resource.getHealthyDigest());
  }

  private String registration() {
    return plugin.getInstance() + "/" + resource.getRegistration() + "/";
  }

  private String emptied() {
    return "emptied " + registration();
  }

  private Symptom symptom(AlertState before) {
    if (plugin.getRole() != Role.ROLE_OWNER && plugin.getRole() != Role.ROLE_SUCCESSOR) {
      return Symptom.HANDOVER;
    }
    if (round.isPaused()) {
      return Symptom.PAUSED;
    }
    if (resource.getDormant()) {
      return Symptom.HEALTHY;
    }
    // A full count proves nothing without a stream: Allocate could still fail.
    return resource.getStreaming() ? compareCounts(before) : whyNoStream();
  }

  private Symptom whyNoStream() {
    detail = resource.getObstacleDetail();
    SocketState kubelet = round.seen.kubelet().state();
    if (plugin.getFolderDeleted()) {
      return Symptom.FOLDER_DELETED;
    }
    if (resource.getObstacle() == Obstacle.OBSTACLE_PERMISSION_DENIED) {
      return Symptom.PERMISSION_DENIED;
    }
    // A stalled kubelet accepts connections and answers nobody.
    boolean stalled =
        resource.getObstacle() == Obstacle.OBSTACLE_NO_KUBELET && counts.kubelet().isEmpty();
    if (kubelet == SocketState.MISSING) {
      detail =
          "there is no "
              + round.seen.kubelet().socket()
              + "; if the kubelet runs, check the chart's kubelet.devicePluginsDir";
    }
    return kubelet == SocketState.DEAD || kubelet == SocketState.MISSING || stalled
        ? Symptom.KUBELET_DOWN
        : Symptom.NO_STREAM;
  }

  private Symptom compareCounts(AlertState before) {
    if (isMasked(before)) {
      return Symptom.DISPLACED;
    }
    boolean nodeDiffers =
        counts.node().isPresent() && counts.node().getAsInt() != resource.getHealthy();
    if (counts.kubelet().isPresent()) {
      if (!round
          .seen
          .kubelet()
          .tally(resource.getName())
          .equals(new HealthyIds(resource.getHealthy(), resource.getHealthyDigest()))) {
        return contestedOr(Symptom.DISPLACED, counts.kubelet().getAsInt(), before);
      }
      rivals = CompetingPlugins.after(round.now.minus(SOCKET_LEAD));
      return allocateFailingOr(nodeDiffers ? Symptom.NODE_STALE : Symptom.HEALTHY);
    }
    if (nodeDiffers) {
      return contestedOr(Symptom.PROBABLY_DISPLACED, counts.node().getAsInt(), before);
    }
    if (counts.node().isPresent()) {
      rivals = CompetingPlugins.after(round.now.minus(round.policy.nodeGrace()));
    }
    return allocateFailingOr(counts.node().isPresent() ? Symptom.HEALTHY : Symptom.UNVERIFIED);
  }

  private Symptom allocateFailingOr(Symptom otherwise) {
    if (resource.getAllocateObstacle().isEmpty() || resource.getHealthy() == 0) {
      return otherwise;
    }
    detail = resource.getAllocateObstacle();
    return Symptom.ALLOCATE_FAILING;
  }

  private Symptom contestedOr(Symptom otherwise, int listed, AlertState before) {
    // The socket may belong to a bystander, which would never go.
    if (before.symptom() == Symptom.CONTESTED
        && rivals.isGuess(resource.getName())
        && round.hasLasted(before, grace(Symptom.CONTESTED).plus(round.policy.nodeGrace()))) {
      rivals = CompetingPlugins.after(round.now);
    }
    rivals =
        rivals.look(
            resource.getName(),
            round.seen.kubelet().neighbours(),
            listed,
            before.attempts(),
            round.now);
    detail = rivals.blamed().map(socket -> "its socket is " + Text.quote(socket.name())).orElse("");
    return rivals.blamed().isPresent() ? Symptom.CONTESTED : otherwise;
  }

  private Duration grace(Symptom symptom) {
    if (!resource.getStreaming()) {
      return symptom == Symptom.NO_STREAM
          ? Durations.min(REGISTER_GRACE, round.policy.nodeGrace())
          : SECOND_LOOK;
    }
    return symptom == Symptom.NODE_STALE
            || (counts.kubelet().isEmpty() && symptom != Symptom.ALLOCATE_FAILING)
        ? round.policy.nodeGrace()
        : SECOND_LOOK;
  }

  private boolean looksWell(AlertState episode) {
    boolean onlyLackedStream =
        episode.hasAnnounced(
            Symptom.NO_STREAM,
            Symptom.PERMISSION_DENIED,
            Symptom.FOLDER_DELETED,
            Symptom.PLUGIN_DOWN,
            Symptom.PLUGIN_CRASHING,
            Symptom.PLUGIN_FROZEN);
    // Once the other pod serves, its watchdog explains, and the last rule still holds here.
    return episode.symptom() == Symptom.HEALTHY
        || episode.symptom() == Symptom.HANDOVER
        || (episode.symptom() == Symptom.NODE_STALE && !episode.hasAnnounced(Symptom.NODE_STALE))
        || (episode.symptom() == Symptom.UNVERIFIED && onlyLackedStream);
  }

  private AlertState announce(AlertState episode) {
    Symptom symptom = episode.symptom();
    if (episode.hasAnnounced(symptom)) {
      return episode;
    }
    String remedy =
        switch (symptom) {
          case CONTESTED ->
              rivals.isGuess(resource.getName())
                  ? "Remove that plugin from this node. The socket's name does not prove it, so the"
                      + " plugin is asked to register again after "
                      + Durations.format(round.policy.nodeGrace())
                      + "."
                  : "Nothing is done while it runs, since the two would only displace each other."
                      + " Remove that plugin from this node.";
          case NODE_STALE ->
              "Nothing is done, since the plugin is not at fault. Check the kubelet's connection to"
                  + " the API server.";
          case PERMISSION_DENIED, ALLOCATE_FAILING -> "The plugin keeps trying.";
          case FOLDER_DELETED -> round.doing("Restarting the plugin, to mount the folder anew.");
          default -> round.doing("Asking the plugin to register again.");
        };
    round.tell(symptom.reason(), sentence(symptom) + " " + remedy);
    return episode.announced(symptom, episode.since());
  }

  private AlertState repair(AlertState episode) {
    Symptom symptom = episode.symptom();
    boolean curable =
        Set.of(Symptom.DISPLACED, Symptom.PROBABLY_DISPLACED, Symptom.NO_STREAM).contains(symptom);
    if (!curable
        || !round.policy.repairs()
        || !round.isDue(episode.alert().orElseThrow().nextRepair())) {
      return episode;
    }
    round.repairFailed(resource.getName(), episode);
    int attempts = episode.attempts();
    // The Node alone is too weak a witness for a step that can fail pods.
    if (symptom != Symptom.PROBABLY_DISPLACED && attempts >= round.policy.reregisterLimit()) {
      String why =
          sentence(symptom) + " Registering again has failed " + Text.count(attempts, "time") + ".";
      if (round.restart(
          new Action.Exit(plugin.getInstance(), why),
          why,
          "the watchdog goes on asking the plugin to register, slowly")) {
        return episode.repaired(Repair.Kind.EXIT, 0, round.now.plus(REGISTER_GRACE));
      }
    }
    round.actions.add(
        resource.getStreaming()
            ? new Action.Reregister(
                resource.getName(), plugin.getInstance(), resource.getRegistration())
            : new Action.Wake());
    Duration wait =
        symptom == Symptom.PROBABLY_DISPLACED
            ? Durations.backOff(round.policy.nodeGrace(), attempts, SLOWEST_BLIND)
            : Durations.backOff(FIRST_BACK_OFF, attempts, SLOWEST);
    var _ = round.isDue(round.now.plus(SECOND_LOOK));
    return episode.repaired(Repair.Kind.REREGISTER, attempts + 1, round.now.plus(wait));
  }

  private String sentence(Symptom symptom) {
    return resource.getName()
        + ": "
        + symptom.words()
        + (detail.isEmpty() ? "" : ": " + detail)
        + " ("
        + counts
        + ").";
  }
}
