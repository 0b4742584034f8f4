package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.ListCost;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends a long list in steps to a kubelet that is known to have the {@link ListCost}. Any other
 * gets it at once, because a starting kubelet can fail a pod whose IDs it does not have yet.
 */
public final class ListPacer implements ListSender {
  private static final Logger LOG = LoggerFactory.getLogger(ListPacer.class);

  /** How long one step may keep the kubelet from starting pods. */
  private static final Duration STEP = Duration.ofMillis(500);

  /** Follows a step that took at least as long. The kubelet starts its pods in this time. */
  private static final Duration REST = Duration.ofMillis(200);

  /** A stall that is not worth the steps. */
  private static final Duration SHORT = Duration.ofSeconds(2);

  private final Path pluginDir;
  private final Supplier<Optional<Map<String, HealthyIds>>> listed;
  private final Scheduler loop;
  private final ExecutorService thread = Worker.newThread("lists");
  private final Map<String, Delivery> pending = new ConcurrentHashMap<>();
  private final Map<String, Sent> lastSent = new ConcurrentHashMap<>();
  private final Map<String, Integer> sizes = new ConcurrentHashMap<>();
  private volatile HeldIds held = HeldIds.NONE;
  // A restarted kubelet is taken to be like the last one, until it has been measured too.
  private volatile boolean isSlow;
  private volatile Measured measured = new Measured("", 0);
  // Belongs to the thread that calls prepare and measure.
  private Optional<String> checkpoint = Optional.empty();

  private record Measured(String kubeletRun, int heldIds) {}

  private record Sent(String kubeletRun, DeviceList list) {}

  /** One list on its way. {@code known} is the last list that this kubelet has had. */
  private final class Delivery implements ListRound.Target {
    final Stream stream;
    final DeviceList whole;
    final Optional<DeviceList> known;

    Delivery(Stream stream, DeviceList whole) {
      this.stream = stream;
      this.whole = whole;
      known =
          Optional.ofNullable(lastSent.get(stream.resource()))
              .filter(last -> last.kubeletRun().equals(stream.kubeletRun()))
              .map(Sent::list);
    }

    @Override
    public String resource() {
      return stream.resource();
    }

    @Override
    public boolean isWanted() {
      return equals(pending.get(resource()));
    }

    @Override
    public void write(DeviceList list) {
      lastSent.put(resource(), new Sent(stream.kubeletRun(), list));
      stream.write().accept(list);
    }
  }

  /** {@code listed} gives what the kubelet lists now, or nothing if it cannot be asked. */
  public ListPacer(
      Path pluginDir, Supplier<Optional<Map<String, HealthyIds>>> listed, Scheduler loop) {
    this.pluginDir = pluginDir;
    this.listed = listed;
    this.loop = loop;
  }

  @Override
  public void send(Stream stream, DeviceList list) {
    loop.checkOnLoop();
    sizes.put(stream.resource(), list.devices().size());
    Delivery delivery = new Delivery(stream, list);
    if (isSlow
        && restartCost().compareTo(SHORT) > 0
        && list.devices().size() > idsWithin(STEP)
        && !delivery.known.equals(Optional.of(list))) {
      pending.put(stream.resource(), delivery);
      thread.execute(this::deliverAll);
    } else {
      pending.remove(stream.resource());
      delivery.write(list);
    }
  }

  @Override
  public void cancel(Stream stream) {
    loop.checkOnLoop();
    pending.computeIfPresent(
        stream.resource(), (_, each) -> each.stream.equals(stream) ? null : each);
  }

  @Override
  public void measure(Stream stream, DeviceList list) {
    boolean isQuiet = pending.isEmpty() && !readHeldIds();
    if (isQuiet && isDue(stream) && restartCost().compareTo(SHORT) > 0) {
      thread.execute(() -> probe(new Delivery(stream, list)));
    }
  }

  @Override
  public Optional<Duration> longRestart() {
    return Optional.of(restartCost()).filter(cost -> isSlow && cost.compareTo(ListCost.LONG) > 0);
  }

  @Override
  public boolean isSending(String resource) {
    return pending.containsKey(resource);
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  @Override
  public void prepare() {
    if (isSlow && pending.isEmpty()) {
      var _ = readHeldIds();
    }
  }

  /** Returns whether the kubelet has written its checkpoint since the last call. */
  private boolean readHeldIds() {
    Optional<String> before = checkpoint;
    checkpoint = ListRound.checkpointIn(pluginDir);
    if (checkpoint.equals(before)) {
      return false;
    }
    held = HeldIds.in(pluginDir);
    return true;
  }

  /** A measurement with many more held IDs also corrects one that was wrong. */
  private boolean isDue(Stream stream) {
    return !stream.kubeletRun().equals(measured.kubeletRun())
        || held.count() > 2 * measured.heldIds();
  }

  private void probe(Delivery delivery) {
    // To send a list that the kubelet has lost would hide a displacement.
    if (!isDue(delivery.stream)
        || !delivery.known.equals(Optional.of(delivery.whole))
        || !listed
            .get()
            .map(all -> HealthyIds.of(delivery.resource(), all))
            .equals(Optional.of(delivery.whole.healthyIds()))
        || pending.putIfAbsent(delivery.resource(), delivery) != null) {
      return;
    }
    int before = held.count();
    try {
      boolean slow = new ListProbe(delivery, delivery.whole, before, this::newRound).isSlow();
      // The kubelet also writes its checkpoint for a new pod, which spoils the times.
      if (pending.remove(delivery.resource(), delivery)
          && HeldIds.in(pluginDir).count() == before) {
        isSlow = slow;
        measured = new Measured(delivery.stream.kubeletRun(), before);
        LOG.info(
            slow
                ? "This kubelet is slow to read new device IDs, so long lists will go out in steps"
                : "This kubelet is quick to read new device IDs, so long lists will go out at"
                    + " once");
      }
    } catch (InterruptedException e) {
      LOG.debug("Stopped in the middle of a measurement");
    }
  }

  /** The time of each round sizes the next. After the first steps, the shortest list goes first. */
  private void deliverAll() {
    Map<Delivery, ListSteps> begun = new HashMap<>();
    long size = idsWithin(STEP);
    try {
      while (!pending.isEmpty()) {
        ListRound round = newRound();
        begun.keySet().removeIf(delivery -> !delivery.isWanted());
        Optional<Map.Entry<Delivery, ListSteps>> shortest =
            begun.entrySet().stream()
                .min(Comparator.comparingInt(each -> each.getKey().whole.devices().size()));
        if (shortest.isPresent()) {
          int added = shortest.get().getValue().next(size);
          round.send(shortest.get().getKey(), shortest.get().getValue().list(), added);
        }
        sendFirstSteps(round, begun);
        Optional<Duration> took = round.await(() -> sendFirstSteps(round, begun));
        if (took.isPresent()) {
          size =
              Math.max(
                  idsWithin(REST),
                  round.newIds() * STEP.toNanos() / Math.max(1, took.get().toNanos()));
        } else if (round.isWanted()) {
          // A kubelet that cannot write its checkpoint must still get every device.
          size = Integer.MAX_VALUE;
        }
        begun.forEach((delivery, steps) -> {
          if (steps.isComplete() && pending.remove(delivery.resource(), delivery)) {
            LOG.info(
                "{}: the kubelet now has the whole list of {}",
                delivery.resource(),
                Text.count(delivery.whole.devices().size(), "device"));
          }
        });
        if (took.orElse(Duration.ZERO).compareTo(REST) >= 0 && !pending.isEmpty()) {
          Thread.sleep(REST);
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("Stopped in the middle of a list");
    }
  }

  /** These wait for no other list, since they must reach a starting kubelet before its pods do. */
  private void sendFirstSteps(ListRound round, Map<Delivery, ListSteps> begun) {
    for (Delivery delivery : pending.values()) {
      if (!begun.containsKey(delivery)) {
        List<String> known =
            delivery.known.stream()
                .flatMap(list -> list.devices().list().stream())
                .map(Device::id)
                .toList();
        ListSteps steps = new ListSteps(delivery.resource(), delivery.whole, held, known);
        begun.put(delivery, steps);
        int added = steps.first(idsWithin(STEP.dividedBy(5)), idsWithin(STEP));
        round.send(delivery, steps.list(), added);
        LOG.info("{}: sending the list in steps", delivery.resource());
      }
    }
  }

  private ListRound newRound() {
    return new ListRound(pluginDir, loop, held.count());
  }

  private Duration restartCost() {
    return ListCost.of(sizes.values().stream().mapToLong(Integer::longValue).sum(), held.count());
  }

  private long idsWithin(Duration time) {
    return ListCost.idsWithin(time, held.count());
  }
}
