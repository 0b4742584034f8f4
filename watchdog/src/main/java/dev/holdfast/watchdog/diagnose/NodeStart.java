package dev.holdfast.watchdog.diagnose;

import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * When the node started: at its boot, or when its Node turned Ready if that was later, as for a
 * machine that joins the cluster. A new Holdfast pod changes neither.
 *
 * @param readySince what the Node said last
 */
record NodeStart(Instant readySince, Instant at) {
  static final NodeStart UNKNOWN = new NodeStart(Instant.EPOCH, Instant.EPOCH);

  NodeStart next(Observation observed) {
    Instant ready = observed.node().map(NodeView::readySince).orElse(readySince);
    // A time in the future is from a clock that was set back, and must not make the grace longer.
    Instant start = ready.equals(readySince) ? at : Collections.min(List.of(ready, observed.now()));
    return new NodeStart(ready, Collections.max(List.of(start, observed.bootedAt())));
  }
}
