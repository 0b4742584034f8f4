package dev.holdfast.boot.plan;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.AnswerPart;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.core.reboot.StoredPools.Offer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers Allocate from what the plugin answered before the reboot. The kubelet fails a new pod
 * that gets no answer, and cannot be made to wait for one.
 *
 * @param held the answers in the checkpoint, by their IDs. Those of a deleted pod are free again.
 * @param offers the answers that Holdfast's plugin has stored, by ID
 */
public record Answers(
    Map<Set<String>, ContainerAllocation> held, Map<String, Offer> offers, Path deviceInfoDir)
    implements Allocator {
  private static final Logger LOG = LoggerFactory.getLogger(Answers.class);
  private static final Pattern DEVICE_INFO = Pattern.compile("[-\\w.:]+-device\\.json");

  /** Steers the kubelet to IDs that one container had, for which there is a whole answer. */
  record Whole(Answers answers) implements Allocator.Choosing {
    @Override
    public ContainerAllocation answer(List<String> ids) throws IOException {
      return answers.answer(ids);
    }

    @Override
    public List<String> choose(List<String> available, List<String> required, int size) {
      Set<String> free = Set.copyOf(available);
      return answers.held().keySet().stream()
          .filter(ids -> ids.size() == size && free.containsAll(ids) && ids.containsAll(required))
          .findFirst()
          .map(List::copyOf)
          .orElse(List.of());
    }
  }

  @Override
  public ContainerAllocation answer(List<String> ids) throws IOException {
    List<Offer> stored = offersOf(ids);
    if (offers.keySet().containsAll(ids)
        && (ids.size() == 1 || stored.stream().noneMatch(Offer::alone))) {
      return AnswerPart.join(stored.stream().map(Offer::part).toList()).withFiles(deviceInfo(ids));
    }
    // The checkpoint's answers cannot be split or joined.
    return Optional.ofNullable(held.get(Set.copyOf(ids)))
        .orElseThrow(() ->
            new IOException(
                "holdfast-boot has no answer for just these devices until its plugin has"
                    + " registered"));
  }

  /**
   * Writes the held devices' device-info files, which the reboot has deleted with /run. Multus
   * reads them as it sets a pod's sandbox up, and the kubelet does that without waiting for the
   * plugin.
   */
  public void restoreDeviceInfo() {
    for (NodeFile file : deviceInfo(held.keySet().stream().flatMap(Set::stream).toList())) {
      try {
        file.write();
      } catch (IOException e) {
        LOG.warn("Multus will lack the device-info file {}: {}", file.path(), Text.cause(e));
      }
    }
  }

  /** A container has stored the names, so they must not lead out of the directory. */
  private List<NodeFile> deviceInfo(List<String> ids) {
    return offersOf(ids).stream()
        .flatMap(offer -> offer.deviceInfo().entrySet().stream())
        .filter(file -> DEVICE_INFO.matcher(file.getKey()).matches())
        .map(file ->
            new NodeFile(deviceInfoDir.resolve(file.getKey()), file.getValue(), "r--r--r--"))
        .toList();
  }

  private List<Offer> offersOf(List<String> ids) {
    return ids.stream().flatMap(id -> Stream.ofNullable(offers.get(id))).distinct().toList();
  }
}
