package dev.holdfast.plugin.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The host during one scan: each fact is read at most once, so all pools see the same. */
public final class HostView {
  private final Host host;
  private final HostFiles files;
  private final List<String> troubles = new ArrayList<>();
  private final Map<Class<?>, Object> derived = new HashMap<>();
  private boolean scanAgain;

  HostView(Host host, HostFiles files) {
    this.host = host;
    this.files = files;
  }

  /** Empty only if the fact has never been readable. */
  public <T> Optional<T> read(HostRead<T> fact) {
    return host.read(fact, troubles::add);
  }

  /** Works something out from the facts once per scan, however many pools need it. */
  public <T> T once(Class<T> type, Function<HostView, T> derive) {
    Object known = derived.get(type);
    T value = known == null ? derive.apply(this) : type.cast(known);
    derived.put(type, value);
    return value;
  }

  /** Asks for a full scan next time, for what may change with no uevent, such as a link's state. */
  public void scanAgain() {
    scanAgain = true;
  }

  /** Whether this scan's results hold for as long as {@link Host#isUnchanged} does. */
  public boolean isConclusive() {
    return !scanAgain && troubles.isEmpty();
  }

  /** For an allocator, which looks paths up at the time of the call. */
  public HostFiles files() {
    return files;
  }

  /** The reads that failed, in words. */
  public List<String> troubles() {
    return List.copyOf(troubles);
  }
}
