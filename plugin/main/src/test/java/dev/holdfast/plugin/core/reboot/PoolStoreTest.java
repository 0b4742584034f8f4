package dev.holdfast.plugin.core.reboot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.testkit.RdmaConfigs;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PoolStoreTest {
  private InventoryFixture fixture;
  private PoolStore old;
  private Snapshot oldPools;
  private Path stopped;

  @BeforeEach
  void serve(@TempDir Path root) {
    fixture = new InventoryFixture(root);
    fixture.write("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("old", 4, "ens24np0")));
    fixture.start();
    oldPools = fixture.snapshot;
    old = new PoolStore(new StateDirectory(fixture.stateDir), "old-pod");
    old.save(oldPools);
    stopped = fixture.stateDir.resolve(StoredPools.STOPPED);
  }

  @AfterEach
  void close() {
    fixture.close();
  }

  @Test
  void aPodThatHasBeenReplacedLeavesThePoolsCovered() {
    new PoolStore(new StateDirectory(fixture.stateDir), "new-pod").save(oldPools);
    old.markStopped();
    assertThat(stopped).doesNotExist();
  }

  @Test
  void theServingPodTakesItsNameBackFromAPodThatHadNoPoolsToStore(@TempDir Path other) {
    try (InventoryFixture broken = new InventoryFixture(other)) {
      broken.write("rdma.json", "{");
      broken.start();
      new PoolStore(new StateDirectory(fixture.stateDir), "broken-pod").save(broken.snapshot);
    }

    old.save(oldPools);
    assertThat(fixture.stateDir.resolve(StoredPools.POD)).content().contains("old-pod");
  }

  @Test
  void theServingPodTakesItsNameBackFromAWriteThatWasRetriedLate() {
    new StateFile(fixture.stateDir, StoredPools.POD).write(Map.of("uid", "deleted-pod"));

    old.save(oldPools);
    assertThat(fixture.stateDir.resolve(StoredPools.POD)).content().contains("old-pod");
  }

  @Test
  void anotherPodsPoolsAreReplacedEvenIfTheFirstScanAfterItIsNotUsable(@TempDir Path other) {
    fixture.write("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("new", 4, "ens24np0")));
    fixture.settle();
    new PoolStore(new StateDirectory(fixture.stateDir), "new-pod").save(fixture.snapshot);
    try (InventoryFixture broken = new InventoryFixture(other)) {
      broken.write("rdma.json", "{");
      broken.start();
      old.save(broken.snapshot);
    }

    old.save(oldPools);
    assertThat(fixture.stateDir.resolve(StoredPools.FILE))
        .content()
        .contains("rdma/old")
        .doesNotContain("rdma/new");
  }

  @Test
  void afterAFailedRolloutTheOldPodStoresItsPoolsAndItsStopAgain() {
    fixture.write("rdma.json", RdmaConfigs.file(RdmaConfigs.pool("new", 4, "ens24np0")));
    fixture.settle();
    PoolStore successor = new PoolStore(new StateDirectory(fixture.stateDir), "new-pod");
    successor.save(fixture.snapshot);
    successor.markStopped();

    old.save(oldPools);
    assertThat(fixture.stateDir.resolve(StoredPools.FILE))
        .content()
        .contains("rdma/old")
        .doesNotContain("rdma/new");
    assertThat(fixture.stateDir.resolve(StoredPools.POD)).content().contains("old-pod");
    assertThat(stopped).doesNotExist();
    old.markStopped();
    assertThat(stopped).exists();
  }
}
