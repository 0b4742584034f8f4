package dev.holdfast.plugin.boot;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.deviceplugin.AnswerCodec;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Pool;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Compares the answer that the kubelet has kept for a container with the one that its IDs would get
 * now.
 *
 * @param hardwareIn the hardware that an answer's variables name
 */
record KeptAnswer(
    Checkpoint.Entry entry, Pool pool, Function<Map<String, String>, List<String>> hardwareIn) {
  // The kernel numbers such nodes in the order in which it finds the devices.
  private static final Pattern NUMBERED_NODE = Pattern.compile("/dev/[-\\w/.:]*[0-9][-\\w/.:]*");

  boolean lacksADevice() {
    return !entry.ids().stream().allMatch(pool::offers);
  }

  /** Returns the present answer, or fails with why the container must not start. */
  ContainerAllocation verify() throws IOException {
    Optional<String> absent = entry.ids().stream().filter(id -> !pool.offers(id)).findFirst();
    if (absent.isPresent()) {
      throw new IOException(
          "its device "
              + Text.quote(absent.get())
              + " of "
              + pool.name()
              + " has not come back since the reboot");
    }
    ContainerAllocation present = pool.allocate(entry.ids());
    Set<String> wrong = named(AnswerCodec.of(entry));
    wrong.removeAll(named(present));
    if (!wrong.isEmpty()) {
      throw new IOException(
          "the kubelet would give it "
              + Text.some(wrong, 4)
              + " for "
              + pool.name()
              + " as before the reboot, which is no longer its device");
    }
    return present;
  }

  private Set<String> named(ContainerAllocation answer) {
    Set<String> named = new TreeSet<>(answer.cdiDevices());
    named.addAll(hardwareIn.apply(answer.envs()));
    answer.devices().stream()
        .map(ContainerAllocation.DeviceNode::hostPath)
        .filter(NUMBERED_NODE.asPredicate())
        .forEach(named::add);
    // With CDI the nodes are right, but SR-IOV's _INFO variable still has the old ones.
    answer
        .envs()
        .values()
        .forEach(value ->
            NUMBERED_NODE.matcher(value).results().forEach(node -> named.add(node.group())));
    return named;
  }
}
