package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.common.vendor.SocketMatches;
import dev.holdfast.watchdog.alarm.Engine;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Decides whether and when the socket of a third-party plugin is registered on its behalf. */
record ReconnectRule(Evaluation eval, String resource, Counts counts) {
  /** The time that a reconnect has to show its result. */
  private static final Duration RESULT_TIME = Duration.ofSeconds(3);

  // A plugin that has just started, or seen the kubelet start, is about to register by itself.
  static final Duration SELF_REGISTRATION = Duration.ofSeconds(10);
  // The kubelet reports the Node every 10 s.
  private static final Duration NODE_LAG = Duration.ofSeconds(15);
  private static final Duration FIRST_BACKOFF = Duration.ofSeconds(5);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(10);
  private static final int KEEPS_ALL_STREAMS_FROM = 37;

  /** {@code fullList} is the plugin's list when it had no unhealthy device. */
  record Memory(SocketHistory sockets, Optional<HealthyIds> fullList, Optional<Attempt> last) {
    static final Memory INITIAL =
        new Memory(SocketHistory.INITIAL, Optional.empty(), Optional.empty());
  }

  /**
   * One reconnect of a socket.
   *
   * @param count how many reconnects that socket has had
   * @param list the kubelet's list at the time of the reconnect; empty once that list has changed
   * @param repeats whether the reconnect before this one had left that same list unchanged
   */
  record Attempt(String socket, int count, Instant at, Optional<HealthyIds> list, boolean repeats) {
    Attempt seeing(Optional<HealthyIds> now) {
      return new Attempt(socket, count, at, list.filter(_ -> list.equals(now)), repeats);
    }
  }

  /** Updates the memory of the resource's sockets and list from this observation. */
  void update(boolean noAlarmIsOpen) {
    Memory before = memory();
    List<PluginSocket> live = sockets().map(SocketMatches::live).orElse(List.of());
    boolean listed = counts.listed().orElse(0) > 0;
    boolean samePlugin = live.stream().allMatch(before.sockets()::hasServed);
    keep(
        new Memory(
            listed
                ? before.sockets().whileListed(live, eval.now)
                : before.sockets().whileLost(live),
            samePlugin ? confirmedList(before).or(before::fullList).or(this::fullList) : fullList(),
            before
                .last()
                .filter(_ -> !noAlarmIsOpen || record().dialEnds().isPresent())
                .map(last -> last.seeing(fullList()))));
  }

  /**
   * From Kubernetes 1.37 a displacement does not empty the list: the competing plugin's devices
   * stay in it. The Node's capacity tells that from a change of health, because unhealthy devices
   * would still count in the capacity.
   */
  boolean isDisplaced() {
    Memory memory = memory();
    return eval.policy.repairs()
        && eval.observed.node().map(NodeView::kubeletMinor).orElse(0) >= KEEPS_ALL_STREAMS_FROM
        && sockets().flatMap(SocketMatches::usable).isPresent()
        && memory.fullList().isPresent()
        && fullList().filter(list -> !list.equals(memory.fullList().get())).isPresent();
  }

  /** Whether a registration has failed, after which the kubelet may miss the plugin's end. */
  boolean mayMissALoss() {
    return record().dialEnds().filter(eval::hasReached).isPresent();
  }

  /**
   * Whether a reconnect has only just succeeded. The kubelet has then called ListAndWatch again, so
   * what its checkpoint showed before says nothing of the plugin's present list.
   */
  boolean hasJustSucceeded() {
    return record().at().filter(at -> !eval.hasReached(at.plus(resultTime()))).isPresent();
  }

  /** Why no socket can be registered. Empty if one can, or if none is named. */
  Optional<String> obstacle(Symptom symptom) {
    SocketMatches sockets = sockets().orElse(null);
    if (sockets == null || sockets.usable().isEmpty()) {
      return sockets().map(SocketMatches::describe);
    }
    PluginSocket socket = sockets.usable().get();
    if (!sockets.identified() && memory().sockets().mayBeAnotherPlugins(socket)) {
      return Optional.of(
          socket.name() + " was one of several matches, and may be another plugin's");
    }
    if (symptom != Symptom.UNREGISTERED) {
      return Optional.empty();
    }
    if (eval.observed.kubelet().checkpointed().orElse(Map.of()).containsKey(resource)) {
      return Optional.of("the plugin's last list may have been empty");
    }
    // A misspelt name would offer the plugin's devices a second time.
    boolean known =
        eval.history(resource).hadDevices() || sockets.identified() || capacity().isPresent();
    return known
        ? Optional.empty()
        : Optional.of("this node has never had a resource of that name");
  }

  /** The socket, if the watchdog may register it. The caller has checked {@link #obstacle}. */
  Optional<PluginSocket> socket() {
    return sockets()
        .flatMap(SocketMatches::usable)
        .filter(_ -> eval.policy.repairs() && !eval.observed.kubelet().stalled());
  }

  /** When this socket is next to be registered, for a fault that was first seen {@code since}. */
  Instant dueAt(PluginSocket socket, Instant since) {
    Memory memory = memory();
    Instant confirmed = since.plus(counts.kubelet().isPresent() ? Engine.SETTLE : NODE_LAG);
    Instant settled =
        memory.sockets().hasServed(socket) ? since : socket.since().plus(SELF_REGISTRATION);
    Duration first = Durations.max(FIRST_BACKOFF, resultTime().plus(RESULT_TIME.dividedBy(2)));
    Instant backedOff =
        lastOn(socket, memory)
            .map(last -> last.at().plus(Durations.backOff(first, last.count() - 1, MAX_BACKOFF)))
            .orElse(since);
    return Collections.max(List.of(confirmed, settled, backedOff));
  }

  /** Whether the next step must wait: for a first attempt, or for the result of the last one. */
  boolean isPending(Optional<PluginSocket> socket) {
    Memory memory = memory();
    Instant resultAt = memory.last().map(last -> last.at().plus(resultTime())).orElse(eval.now);
    eval.next.requestAt(resultAt);
    return !eval.hasReached(resultAt)
        || socket.filter(each -> lastOn(each, memory).isEmpty()).isPresent()
        || (socket.isPresent() && isDisplaced() && mayBeItsOwnList(memory));
  }

  /**
   * The list that looks displaced may be the plugin's own new list. That stays open until two
   * reconnects have had their result time, and have left the kubelet's list unchanged.
   */
  private boolean mayBeItsOwnList(Memory memory) {
    return hasJustSucceeded()
        || memory.last().filter(Attempt::repeats).flatMap(Attempt::list).isEmpty();
  }

  boolean hasHadTimeToRegister(PluginSocket socket) {
    return eval.next.isDue(socket.since().plus(SELF_REGISTRATION));
  }

  boolean wasTried() {
    return memory().last().isPresent();
  }

  /** Records that the engine has decided to register this socket. */
  void remember(PluginSocket socket) {
    Memory memory = memory();
    eval.next.requestAt(eval.now.plus(Engine.SETTLE));
    int count = lastOn(socket, memory).map(Attempt::count).orElse(0) + 1;
    boolean repeats = lastOn(socket, memory).flatMap(Attempt::list).isPresent();
    keep(
        new Memory(
            memory.sockets(),
            memory.fullList(),
            Optional.of(new Attempt(socket.identity(), count, eval.now, fullList(), repeats))));
  }

  Optional<SocketMatches> sockets() {
    return eval.observed.thirdParty().sockets(resource);
  }

  private static Optional<Attempt> lastOn(PluginSocket socket, Memory memory) {
    return memory.last().filter(last -> last.socket().equals(socket.identity()));
  }

  /**
   * A list that two reconnects have not changed is the plugin's own. One reconnect does not prove
   * that, because a competing plugin may have registered again before the watchdog saw the result.
   */
  private Optional<HealthyIds> confirmedList(Memory memory) {
    return memory
        .last()
        .filter(Attempt::repeats)
        .filter(last -> record().at().filter(at -> !at.isBefore(last.at())).isPresent())
        .filter(last -> !hasJustSucceeded() && last.list().equals(fullList()))
        .flatMap(Attempt::list);
  }

  private Duration resultTime() {
    return counts.kubelet().isPresent() ? RESULT_TIME : NODE_LAG;
  }

  private Optional<HealthyIds> fullList() {
    return eval.observed
        .kubelet()
        .healthyIds(resource)
        .filter(ids -> ids.count() > 0 && capacity().equals(Optional.of(ids.count())));
  }

  private Optional<Integer> capacity() {
    return eval.observed.readyNode().map(node -> node.capacity().get(resource));
  }

  private ThirdPartyView.Reconnect record() {
    return eval.observed.thirdParty().reconnect(resource);
  }

  private Memory memory() {
    return eval.history(resource).reconnect();
  }

  private void keep(Memory next) {
    eval.resources.put(resource, eval.history(resource).with(next));
  }
}
