package dev.holdfast.simulation;

import dev.holdfast.boot.plan.Listing;
import dev.holdfast.boot.plan.OwnPools;
import dev.holdfast.boot.plan.Plan;
import dev.holdfast.boot.plan.PodDirectories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.vendor.SocketEntry;
import dev.holdfast.plugin.core.model.AnswerPart;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.reboot.StoredPools;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The files that a node has when it comes up. They are real ones, so that holdfast-boot's own
 * {@link Plan} reads them.
 *
 * @param orderly whether the plugin was stopped, as for a shutdown
 * @param clockStep how much later than that stop the checkpoint seems to have been written
 * @param removed whether Holdfast was uninstalled before the reboot
 */
record RebootDisk(
    boolean own, List<String> held, boolean orderly, Duration clockStep, boolean removed) {
  /** What holdfast-boot lists, if anything. */
  Optional<Listing> plan(Flaw flaw) {
    Path root = Unchecked.get(() -> Files.createTempDirectory("holdfast-reboot"));
    try {
      write(root, flaw);
      if (flaw == Flaw.COMPARES_FILE_TIMES && own && orderly && clockStep.isPositive()) {
        return Optional.empty();
      }
      Environment vendors =
          new Environment(own ? Map.of() : Map.of("R", RebootNode.RESOURCE + "=vendor.sock"));
      OwnPools pools = new OwnPools(root, new PodDirectories(root.resolve("pods")));
      return Plan.read(root, pools, SocketEntry.from(vendors, "R"), root).listings().stream()
          .findFirst();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      Trees.delete(root);
    }
  }

  private void write(Path root, Flaw flaw) throws IOException {
    Files.createDirectories(root.resolve("pods/holder"));
    if (!removed || flaw == Flaw.IGNORES_A_REMOVAL) {
      Files.createDirectories(root.resolve("pods/holdfast"));
    }
    if (own) {
      AnswerPart part = new AnswerPart(ContainerAllocation.EMPTY, Map.of());
      StoredPools.Offer all =
          new StoredPools.Offer(RebootNode.ALL.size(), List.of(), -1, part, false, Map.of());
      store(
          root.resolve(StoredPools.FILE),
          new StoredPools(Map.of(RebootNode.RESOURCE, List.of(all))).toJson());
      store(root.resolve(StoredPools.POD), Map.of("uid", "holdfast"));
    }
    if (own && orderly) {
      store(root.resolve(StoredPools.STOPPED), Map.of());
    }
    Object entry =
        Map.of(
            "PodUID",
            "holder",
            "ResourceName",
            RebootNode.RESOURCE,
            "DeviceIDs",
            Map.of("-1", held),
            "AllocResp",
            "");
    Path checkpoint =
        Files.writeString(
            root.resolve(Checkpoint.FILE),
            Json.compact(
                Map.of(
                    "PodDeviceEntries",
                    held.isEmpty() ? List.of() : List.of(entry),
                    "RegisteredDevices",
                    Map.of(RebootNode.RESOURCE, RebootNode.ALL))));
    Files.setLastModifiedTime(
        checkpoint,
        FileTime.from(Files.getLastModifiedTime(checkpoint).toInstant().plus(clockStep)));
  }

  /** StateFile would wait for the disk. */
  private static void store(Path file, Object data) throws IOException {
    Files.writeString(file, Json.compact(Map.of("version", 1, "data", data)));
  }
}
