package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.CheckpointPoll.Contents;
import dev.holdfast.watchdog.observe.CheckpointPoll.Pair;
import dev.holdfast.watchdog.observe.KubeletView.HeldTwice;
import dev.holdfast.watchdog.observe.KubeletView.Holders;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Caches the kubelet's list of pods, and adds what the checkpoint says of newer holders.
 *
 * <p>A pod-resources List call makes the kubelet drop its finished pods. If an Allocate call is
 * open then, the kubelet also forgets that call's IDs, and can give them to a second pod. So this
 * class calls List seldom, and waits until allocations have paused.
 */
public final class PodListPoll {
  private static final Duration MAX_AGE = Duration.ofSeconds(30);
  private static final Duration RETRY = Duration.ofSeconds(5);
  private static final Duration PAUSE = Duration.ofSeconds(2);
  private static final Duration MAX_WAIT = Duration.ofSeconds(15);

  /**
   * The watchdog calls List again when any of this changes. An allocation alone is no reason to.
   */
  private record Trigger(Role role, List<String> served, List<Pair> pairs, Set<String> failed) {}

  private final Callable<PodList> listPods;
  private final CheckpointPoll checkpoint;
  private final Function<String, Optional<String>> goneNode;
  // Kept for resources that the plugin no longer reports, since pods may still hold them.
  private final Map<String, Boolean> shared = new HashMap<>();
  private PluginStatus plugin = PluginStatus.getDefaultInstance();
  private Contents held = Contents.NONE;
  private Instant pausedAt = Instant.EPOCH;
  private @Nullable Instant waitsUntil;
  private @Nullable Instant failingSince;
  private @Nullable Trigger askedFor;
  private boolean requested;
  private Set<String> failed = Set.of();
  private Instant askAgainAt = Instant.EPOCH;
  private Optional<PodList> latest = Optional.empty();
  private Contents heldWhenListed = Contents.NONE;
  private Map<CheckpointPoll.Holder, PodDevices> named = Map.of();

  /** {@code goneNode} finds a device node that is gone in an answer of the checkpoint. */
  public PodListPoll(
      Callable<PodList> listPods, Path pluginDir, Function<String, Optional<String>> goneNode) {
    this.goneNode = goneNode;
    this.listPods = listPods;
    this.checkpoint = new CheckpointPoll(pluginDir);
  }

  /** How soon a List call that is waiting can be made. */
  public Optional<Duration> dueIn(Instant now) {
    return Optional.ofNullable(waitsUntil)
        .map(deadline -> Duration.between(now, deadline.isBefore(pausedAt) ? deadline : pausedAt))
        .map(left -> Durations.max(left, Duration.ZERO));
  }

  /** Gets one list even beside another vendor's plugin, where there is otherwise no need of it. */
  public void request() {
    requested = true;
  }

  /** Keeps the list fresh while there are such faults, and gets a new one when they change. */
  public void setFaults(Set<String> faults) {
    failed = faults;
  }

  /**
   * The kubelet writes its checkpoint for each new list, and without inotify only this shows it.
   */
  public boolean hasNewCheckpoint() {
    return checkpoint.hasChanged();
  }

  Optional<PodList> latest() {
    return latest;
  }

  /** {@code canAsk} is whether the pod-resources API answers. */
  Holders refresh(PluginView view, boolean canAsk, Instant now) {
    noteAllocations(view.answer().orElse(plugin), now);
    List<Pair> pairs =
        held.pairs().stream().filter(pair -> !shared.getOrDefault(pair.resource(), false)).toList();
    List<String> served =
        plugin.getResourcesList().stream()
            .filter(resource -> !resource.getEmptied())
            .map(ResourceStatus::getName)
            .toList();
    Trigger trigger = new Trigger(plugin.getRole(), served, pairs, failed);
    boolean ownPlugin = !(view instanceof PluginView.ThirdParty);
    boolean wanted =
        canAsk
            && (ownPlugin
                || !pairs.isEmpty()
                || !failed.isEmpty()
                || (requested && latest.isEmpty()))
            && (!trigger.equals(askedFor) || !now.isBefore(askAgainAt));
    waitsUntil = wanted ? Objects.requireNonNullElse(waitsUntil, now.plus(MAX_WAIT)) : null;
    // The rollout gate decides on the first pass, and needs the list to see the old pod.
    if (wanted && ((ownPlugin && askedFor == null) || dueIn(now).orElseThrow().isZero())) {
      waitsUntil = null;
      askedFor = trigger;
      failingSince = ask() ? null : Objects.requireNonNullElse(failingSince, now);
      askAgainAt = now.plus(failingSince == null ? MAX_AGE : RETRY);
    }
    return new Holders(
        sinceList(),
        pairs.stream().flatMap(pair -> name(pair).stream()).distinct().toList(),
        waitsUntil != null
            || (failingSince != null && !Durations.elapsed(failingSince, MAX_WAIT, now)),
        holders());
  }

  /** Holdfast's plugin checks the answers of its own resources. */
  private List<KubeletView.Holder> holders() {
    Map<String, Optional<String>> byAnswer = new HashMap<>();
    return held.holders().stream()
        .map(each ->
            new KubeletView.Holder(
                each.resource(),
                each.podUid(),
                Optional.ofNullable(named.get(each)),
                shared.containsKey(each.resource())
                    ? Optional.empty()
                    : byAnswer.computeIfAbsent(each.answer(), goneNode)))
        .toList();
  }

  private void noteAllocations(PluginStatus status, Instant now) {
    Contents before = held;
    held = checkpoint.read();
    if (allocations(status) > allocations(plugin)
        || !before.holders().containsAll(held.holders())) {
      pausedAt = now.plus(PAUSE);
    }
    plugin = status;
    status.getResourcesList().forEach(each -> shared.put(each.getName(), each.getShared()));
  }

  private static long allocations(PluginStatus status) {
    return status.getResourcesList().stream().mapToLong(ResourceStatus::getAllocations).sum();
  }

  private boolean ask() {
    try {
      // This pod is always in the list, unless the kubelet has yet to hear from the API server.
      PodList list = listPods.call();
      if (list.pods().isEmpty()) {
        return false;
      }
      latest = Optional.of(list);
      heldWhenListed = held;
      named = match(held, list);
      return true;
    } catch (Exception e) {
      return false;
    }
  }

  /** The list has no UIDs, and the checkpoint no names. A device ID is in both. */
  private static Map<CheckpointPoll.Holder, PodDevices> match(Contents held, PodList list) {
    Map<CheckpointPoll.Holder, PodDevices> matches = new HashMap<>();
    for (CheckpointPoll.Holder holder : held.holders()) {
      List<PodDevices> same =
          list.devices().stream()
              .filter(each ->
                  each.resource().equals(holder.resource())
                      && each.container().equals(holder.container())
                      && each.ids().indexOf(holder.id()) == 0)
              .toList();
      if (same.size() == 1) {
        matches.put(holder, same.getFirst());
      }
    }
    return matches;
  }

  /** Follows the words "the pod" in a message. */
  private static String byUid(String uid) {
    return "with the UID " + uid;
  }

  private Map<String, List<String>> sinceList() {
    return held.holders().stream()
        .filter(holder -> latest.isPresent() && !heldWhenListed.holders().contains(holder))
        .collect(
            Collectors.groupingBy(
                CheckpointPoll.Holder::resource,
                Collectors.mapping(holder -> byUid(holder.podUid()), Collectors.toList())));
  }

  /**
   * The checkpoint keeps a finished pod until its next write, so a list that is newer than the pair
   * decides whether both pods are still there. Without such a list, the pods go by their UIDs.
   */
  private Optional<HeldTwice> name(Pair pair) {
    if (!heldWhenListed.pairs().contains(pair)) {
      return Optional.of(
          new HeldTwice(
              pair.resource(),
              pair.id(),
              pair.podUids().stream().map(PodListPoll::byUid).toList()));
    }
    List<String> pods =
        latest.orElseThrow().devices().stream()
            .filter(
                each -> each.resource().equals(pair.resource()) && each.ids().contains(pair.id()))
            .map(PodDevices::pod)
            .distinct()
            .sorted()
            .toList();
    return pods.size() < 2
        ? Optional.empty()
        : Optional.of(new HeldTwice(pair.resource(), pair.id(), pods));
  }
}
