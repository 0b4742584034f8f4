package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.control.Causes;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Engine;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding.Blocked;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Notice;
import dev.holdfast.watchdog.alarm.Finding.Precaution;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.KubeletView;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Checks that the devices which Holdfast's plugin sent have reached the kubelet.
 *
 * <p>A resource is displaced when another process has registered the same name and exited. The
 * kubelet then counts 0 but leaves the plugin's stream open, so the plugin gets no sign of it.
 */
record RegistrationRule(
    Evaluation eval, PluginStatus plugin, ResourceStatus resource, Counts counts) {
  // A competing plugin makes its socket up to this long before it registers.
  private static final Duration SOCKET_LEAD = Duration.ofSeconds(2);
  // By then an exit that the kubelet has noticed shows in its count, and is reported.
  private static final Duration AFTER_EXIT = Duration.ofSeconds(1);
  // A list rewrites the checkpoint, which ThirdPartyRule needs until it has confirmed a loss.
  private static final Duration AFTER_A_LOSS = Duration.ofSeconds(30);

  /** One registration with the kubelet. Each plugin process numbers its own. */
  record Registration(String instance, long number) {}

  /** What the kubelet has been seen to do with one list of one registration. */
  enum Delivery {
    /** It has not shown the list yet, and may still be reading it. */
    SENT,
    /** It has shown the list, now or earlier. */
    LISTED,
    /** It has shown the list, and now shows no device at all. */
    EMPTIED
  }

  record SentList(Registration registration, long digest, Delivery delivery) {}

  /**
   * {@code registration} is the last that led to a stream, and {@code list} is empty without a
   * stream. {@code exit} is the last exit of another plugin that a registration has followed.
   */
  record Memory(
      Optional<Registration> registration,
      Optional<SentList> list,
      CompetingPlugins competitors,
      Optional<Instant> exit) {
    static final Memory INITIAL =
        new Memory(Optional.empty(), Optional.empty(), CompetingPlugins.NONE, Optional.empty());
  }

  Verdict evaluate() {
    if (resource.getRegistration() != 0) {
      // A resource's first registration is not worth an event.
      memory()
          .registration()
          .filter(old -> !old.equals(registration()))
          .ifPresent(this::reportNewRegistration);
    }
    if (!eval.observed.actsForNode() || resource.getDormant()) {
      remember(Optional.empty(), memory().competitors());
      return eval.observed.actsForNode()
          ? new Clear(subject())
          : new Unknown(subject(), Symptom.HANDOVER);
    }
    // A full count proves nothing without a stream: Allocate could still fail.
    if (!resource.getStreaming()) {
      remember(Optional.empty(), memory().competitors());
      return onMissingStream();
    }
    if (resource.getListing()) {
      remember(Optional.empty(), memory().competitors());
      return new Unknown(subject(), Symptom.LISTING);
    }
    Optional<SentList> displaced = memory().list().filter(this::hidesDisplacement);
    if (displaced.isPresent()) {
      return withRepairs(fault(Symptom.DISPLACED, "").evidence(displaced.get()));
    }
    return eval.observed.differsFrom(resource) ? onDifference() : onAgreement();
  }

  private void reportNewRegistration(Registration old) {
    Cause cause = resource.getCause();
    // One process registers several times in the course of a handover.
    if (cause != Cause.CAUSE_HANDOVER || !old.instance().equals(plugin.getInstance())) {
      String devices = Text.count(resource.getHealthy(), "healthy device");
      eval.report(
          new Notice(
              Symptom.REREGISTERED,
              registration().toString(),
              "%s was registered again with %s, because %s."
                  .formatted(resource.getName(), devices, Causes.describe(cause))));
    }
    if (Repair.SELF_REPAIRS.contains(cause)) {
      Optional<Duration> took = Optional.of(Duration.ofNanos(resource.getOutageMicros() * 1000));
      eval.selfRepairs.add(
          new Repair(
              eval.now, resource.getName(), Repair.label(cause), Repair.Kind.REREGISTER, took));
    }
  }

  private Verdict onMissingStream() {
    String detail = resource.getObstacleDetail();
    if (plugin.getDirectoryDeleted()) {
      return plugin.getResourcesList().stream().anyMatch(ResourceStatus::getStreaming)
          ? fault(Symptom.FOLDER_DELETED, detail)
              .advice("The plugin is restarted once it has no stream left.")
          : new Blocked(subject(), Symptom.FOLDER_DELETED);
    }
    if (resource.getObstacle() == Obstacle.OBSTACLE_PERMISSION_DENIED) {
      return fault(Symptom.PERMISSION_DENIED, detail).advice("The plugin keeps trying.");
    }
    // A stalled kubelet accepts connections and answers nobody.
    boolean stalled =
        resource.getObstacle() == Obstacle.OBSTACLE_NO_KUBELET && counts.kubelet().isEmpty();
    if (eval.observed.kubelet().isDown() || stalled) {
      return new Unknown(subject(), Symptom.KUBELET_DOWN, Detail.of(detail));
    }
    // A new registration shows that there was a stream between two looks.
    if (eval.alarms.since(subject(), Symptom.NO_STREAM, registration()).isEmpty()) {
      eval.report(new Precaution(new Action.Wake()));
    }
    Fault fault = withRepairs(fault(Symptom.NO_STREAM, detail).evidence(registration()));
    // The end of the old pod's streams can take the new pod's with it.
    boolean takesOver =
        resource.getCause() == Cause.CAUSE_HANDOVER || plugin.getRole() == Role.ROLE_SUCCESSOR;
    return takesOver && detail.isEmpty() ? fault.given(Circumstance.LIST_ON_ITS_WAY) : fault;
  }

  private Verdict onDifference() {
    CompetingPlugins competitors = competitors();
    Optional<KubeletView.OtherSocket> suspect = competitors.suspect();
    Fault fault =
        suspect.isPresent()
            ? contested(suspect.get(), competitors)
            : withRepairs(
                fault(
                    counts.kubelet().isPresent() ? Symptom.DISPLACED : Symptom.PROBABLY_DISPLACED,
                    ""));
    boolean arrived =
        memory()
            .list()
            .filter(last -> last.delivery() != Delivery.SENT && last.equals(list(last.delivery())))
            .isPresent();
    boolean emptied = suspect.isEmpty() && counts.kubelet().orElse(1) == 0;
    SentList list = list(!arrived ? Delivery.SENT : emptied ? Delivery.EMPTIED : Delivery.LISTED);
    remember(Optional.of(list), competitors);
    fault.evidence(list);
    if (counts.kubelet().isEmpty()) {
      return fault.given(Circumstance.NODE_TRAILS);
    }
    if (!arrived) {
      // A later loss gets the short grace only if the watchdog has seen this list reach the
      // kubelet, so it looks often until then.
      Instant since = eval.alarms.since(subject(), fault.symptom(), list).orElse(eval.now);
      eval.next.requestAt(since.plus(Engine.SECOND_LOOK));
      if (!eval.hasReached(since.plus(eval.policy.nodeGrace()))) {
        eval.next.requestAt(eval.now.plus(Engine.SETTLE));
      }
      fault.given(Circumstance.LIST_ON_ITS_WAY);
    }
    return fault;
  }

  private CompetingPlugins competitors() {
    CompetingPlugins competitors = memory().competitors();
    // A socket that is suspected only by timing may be an unrelated plugin's, and never go away.
    Optional<Instant> contestedSince =
        memory().list().flatMap(list -> eval.alarms.since(subject(), Symptom.CONTESTED, list));
    if (competitors.isByTimingOnly(resource.getName())
        && contestedSince.isPresent()
        && eval.next.isDue(
            contestedSince.get().plus(eval.policy.nodeGrace()).plus(Engine.SECOND_LOOK))) {
      competitors = CompetingPlugins.after(eval.now);
    }
    int attempts = eval.alarms.open(subject()).map(alarm -> alarm.attempts().count()).orElse(0);
    return competitors.next(
        resource.getName(),
        eval.observed.kubelet().otherSockets(),
        counts.listed().orElseThrow(),
        attempts,
        eval.now);
  }

  private Fault contested(KubeletView.OtherSocket suspect, CompetingPlugins competitors) {
    return fault(Symptom.CONTESTED, "its socket is " + Text.quote(suspect.name()))
        .advice(
            competitors.isByTimingOnly(resource.getName())
                ? "Remove that plugin from this node. The socket's name does not prove it, so the"
                    + " plugin is asked to register again after "
                    + Durations.format(eval.policy.nodeGrace())
                    + "."
                : "Nothing is done while it runs, since the two would only displace each other."
                    + " Remove that plugin from this node.");
  }

  private Verdict onAgreement() {
    // The list is still the plugin's, so no socket older than this is a competitor's.
    Duration lag = counts.kubelet().isPresent() ? SOCKET_LEAD : eval.policy.nodeGrace();
    remember(
        counts.kubelet().isPresent() ? Optional.of(list(Delivery.LISTED)) : memory().list(),
        counts.listed().isPresent()
            ? CompetingPlugins.after(eval.now.minus(lag))
            : memory().competitors());
    registerAfterAnExit();
    if (!resource.getAllocateObstacle().isEmpty() && resource.getHealthy() > 0) {
      return eval.fault(
              Check.REGISTRATION,
              resource.getName(),
              Symptom.ALLOCATE_FAILING,
              Detail.confidential(resource.getAllocateObstacle()))
          .advice("The plugin keeps trying.");
    }
    boolean needsCount =
        eval.alarms.open(subject()).isEmpty()
            || eval.alarms.isOpen(
                subject(), Symptom.DISPLACED, Symptom.PROBABLY_DISPLACED, Symptom.CONTESTED);
    if (counts.listed().isEmpty() && needsCount) {
      return new Unknown(subject(), Symptom.UNVERIFIED);
    }
    // Without the kubelet's count, the Node may still show the one from before the fault.
    boolean lagging =
        counts.kubelet().isEmpty() && eval.alarms.isOpen(subject(), Symptom.DISPLACED);
    return lagging ? new Clear(subject()).given(Circumstance.NODE_TRAILS) : new Clear(subject());
  }

  /**
   * If a competing plugin's second Register fails, the kubelet misses its exit, and goes on sending
   * Allocate to it. With the same device IDs nothing shows that, so every exit is taken for it.
   */
  private void registerAfterAnExit() {
    Optional<Instant> exit = eval.observed.kubelet().lastPluginExit();
    Memory memory = memory();
    if (exit.isPresent()
        && !exit.equals(memory.exit())
        && eval.next.isDue(exit.get().plus(mayHaveLostAThirdParty() ? AFTER_A_LOSS : AFTER_EXIT))) {
      eval.report(new Precaution(new Action.RegisterAgain(resource.getName())));
      remember(new Memory(memory.registration(), memory.list(), memory.competitors(), exit));
    }
  }

  private boolean mayHaveLostAThirdParty() {
    return eval.resources.keySet().stream()
        .filter(other -> eval.isThirdParty(other) && !DraView.isDriver(other))
        .anyMatch(other -> eval.counts(other).kubelet().orElse(0) == 0);
  }

  /**
   * Whether the plugin has sent a changed list since this registration was displaced. The kubelet
   * counts those devices, but still sends Allocate to the process that has gone.
   */
  private boolean hidesDisplacement(SentList last) {
    return last.delivery() == Delivery.EMPTIED
        && last.registration().equals(registration())
        && last.digest() != resource.getHealthyDigest();
  }

  private Fault withRepairs(Fault fault) {
    fault.offer(
        Repair.Kind.REREGISTER,
        _ ->
            resource.getStreaming()
                ? new Action.Reregister(
                    resource.getName(), plugin.getInstance(), resource.getRegistration())
                : new Action.Wake());
    // A plugin that is runnable and has no stream may only lack CPU time, which a restart would not
    // give it.
    boolean mayBeStarved = !resource.getStreaming() && eval.observed.isPluginRunnable();
    return mayBeStarved
        ? fault
        : fault.offer(Repair.Kind.EXIT, why -> new Action.Exit(plugin.getInstance(), why));
  }

  private Fault fault(Symptom symptom, String detail) {
    return eval.fault(Check.REGISTRATION, resource.getName(), symptom, Detail.of(detail));
  }

  private Memory memory() {
    return eval.history(resource.getName()).registration();
  }

  private void remember(Optional<SentList> list, CompetingPlugins competitors) {
    Optional<Registration> latest =
        resource.getRegistration() == 0 ? memory().registration() : Optional.of(registration());
    boolean isNew = memory().registration().isPresent() && !memory().registration().equals(latest);
    remember(
        new Memory(
            latest,
            list,
            competitors,
            isNew ? eval.observed.kubelet().lastPluginExit() : memory().exit()));
  }

  private void remember(Memory memory) {
    eval.resources.put(resource.getName(), eval.history(resource.getName()).with(memory));
  }

  private SentList list(Delivery delivery) {
    return new SentList(registration(), resource.getHealthyDigest(), delivery);
  }

  private Registration registration() {
    return new Registration(plugin.getInstance(), resource.getRegistration());
  }

  private Subject subject() {
    return Check.REGISTRATION.of(resource.getName());
  }
}
