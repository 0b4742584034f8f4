package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Asks the kubelet for the names of the pods that hold devices. The call, pod-resources' List, also
 * makes the kubelet forget the pods that have ended. If it does so during an Allocate, it can give
 * that device to a second pod. So the call is made only when needed, and when allocations pause.
 */
final class PodNames {
  static final Duration INTERVAL = Duration.ofSeconds(10);
  private static final Duration PAUSE = Duration.ofSeconds(2);
  private static final Duration MAX_WAIT = Duration.ofSeconds(30);

  private final AllocatedDevices kubelet;

  /** By pod UID, as of the last call. It is empty for a pod that the kubelet did not name. */
  private final Map<String, Optional<String>> names = new HashMap<>();

  private List<Held> held = List.of();
  private Instant now = Instant.EPOCH;
  private Instant changedAt = Instant.EPOCH;
  private Instant askedAt = Instant.EPOCH;
  private @Nullable Instant waitingSince;

  /** The kinds of answer that this scan has got when it asked for a pod's name. */
  private final Set<Answer> answers = new HashSet<>();

  enum Answer {
    NAMED,
    /** It has ended, or holds the device in an init container, or the kubelet cannot be asked. */
    UNNAMED,
    NOT_ASKED_YET
  }

  PodNames(AllocatedDevices kubelet) {
    this.kubelet = kubelet;
  }

  static String byUid(Held held) {
    return "the pod with the UID " + held.podUid();
  }

  void beginScan(List<Held> current, Instant time) {
    if (answers.isEmpty()) {
      names.clear();
      waitingSince = null;
    }
    answers.clear();
    changedAt = current.equals(held) ? changedAt : time;
    held = current;
    now = time;
  }

  /** Names the pod for a message. */
  String of(Held holder) {
    return find(holder).map(name -> "the pod " + name).orElse(byUid(holder));
  }

  Optional<String> find(Held holder) {
    if (!names.containsKey(holder.podUid()) || Durations.elapsed(askedAt, INTERVAL, now)) {
      waitingSince = Objects.requireNonNullElse(waitingSince, now);
      if (Durations.elapsed(changedAt, PAUSE, now)
          || Durations.elapsed(waitingSince, MAX_WAIT, now)) {
        ask();
      }
    }
    Optional<String> name = names.getOrDefault(holder.podUid(), Optional.empty());
    if (waitingSince != null) {
      answers.add(Answer.NOT_ASKED_YET);
    } else {
      answers.add(name.isPresent() ? Answer.NAMED : Answer.UNNAMED);
    }
    return name;
  }

  /** Keeps asking about this pod, so that the kubelet drops it once it has ended. */
  void watch(Held holder) {
    var _ = find(holder);
  }

  /** When this scan's answers are out of date. */
  Instant nextCall() {
    if (answers.isEmpty()) {
      return Instant.MAX;
    }
    return answers.contains(Answer.NOT_ASKED_YET) ? now : askedAt.plus(INTERVAL);
  }

  Set<Answer> answers() {
    return answers;
  }

  private void ask() {
    List<PodDevices> pods = kubelet.named();
    askedAt = now;
    waitingSince = null;
    names.clear();
    for (Held holder : held) {
      Optional<String> name =
          pods.stream()
              .filter(pod -> holder.hasAny(pod.resource(), pod.ids().stream().limit(1).toList()))
              .map(PodDevices::pod)
              .findFirst();
      names.merge(holder.podUid(), name, (earlier, next) -> earlier.or(() -> next));
    }
  }
}
