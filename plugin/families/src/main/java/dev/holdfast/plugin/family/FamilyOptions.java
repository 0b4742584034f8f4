package dev.holdfast.plugin.family;

import dev.holdfast.common.node.NodePaths;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The replaced plugins' flags that change how their files are read.
 *
 * @param resourcePrefix SR-IOV's {@code --resource-prefix}
 * @param domain generic-device-plugin's {@code --domain}
 * @param cdiDir where to keep CDI specs; empty without {@code --use-cdi}
 * @param deviceInfoDir where Multus looks for device-info files
 * @param raiseLinks whether to set the selected RDMA links up
 * @param cpuPinning whether Holdfast pins containers to their CPUs
 */
public record FamilyOptions(
    Optional<String> resourcePrefix,
    Optional<String> domain,
    Optional<Path> cdiDir,
    Path deviceInfoDir,
    boolean raiseLinks,
    boolean cpuPinning) {
  public static final FamilyOptions DEFAULTS =
      new FamilyOptions(
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Path.of(NodePaths.DEVICE_INFO_DIR),
          false,
          false);
}
