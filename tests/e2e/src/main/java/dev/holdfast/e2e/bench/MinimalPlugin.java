package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.PlainPluginPod;
import java.util.stream.Stream;

/**
 * A plugin on Holdfast's gRPC stack that only serves four fixed lists, and registers on inotify.
 */
record MinimalPlugin(Lab lab) implements AutoCloseable {
  static final String SOCKET = "plain-" + Holdfast.RDMA_A.substring("rdma/".length()) + ".sock";

  static MinimalPlugin deploy(Lab lab) {
    new Holdfast(lab).remove();
    new PlainPluginPod(lab)
        .deploy(
            "minimal",
            Stream.concat(
                    Stream.of("follow"),
                    Holdfast.RDMA_98.keySet().stream().map(name -> name + "=1000"))
                .toArray(String[]::new));
    new Kubelet(lab).awaitCounts(Holdfast.RDMA_98);
    return new MinimalPlugin(lab);
  }

  ProcessHandle process() {
    return new PlainPluginPod(lab).process(Holdfast.RDMA_A);
  }

  @Override
  public void close() {
    // A stopped plugin would block the kubelet.
    new Faults(lab).thaw(process());
    new PlainPluginPod(lab).remove("minimal");
  }
}
