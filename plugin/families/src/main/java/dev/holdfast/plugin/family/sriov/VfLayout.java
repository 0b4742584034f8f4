package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.NetInterface;
import dev.holdfast.plugin.host.PciIdentity;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A PCI function with its VFs, in one read. It comes from links and listings alone: {@code
 * sriov_numvfs} blocks for as long as VFs are being created.
 *
 * @param driver empty if none is bound
 * @param physical the PF's address, if this is itself a VF
 */
record VfLayout(
    String driver,
    Optional<String> physical,
    List<String> interfaces,
    boolean canHaveVfs,
    List<Vf> vfs,
    List<String> subfunctions) {
  static final String SUBFUNCTION_TYPE = "sf";

  private static final Pattern SUBFUNCTION =
      Pattern.compile("[^.]+\\." + SUBFUNCTION_TYPE + "\\.[0-9]+");
  private static final Pattern VF_LINK = Pattern.compile("virtfn([0-9]{1,9})");
  private static final HostRead<PciIdentity, VfLayout> LAYOUT =
      HostRead.announced(id -> "the PCI function " + id.address(), VfLayout::read);
  private static final HostRead<Subfunctions, Map<String, Integer>> NUMBERS =
      HostRead.announced(wanted -> "the subfunctions of " + wanted.path(), VfLayout::readNumbers);

  private record Subfunctions(String path, List<String> names) {}

  record Vf(String address, int index, String driver) {}

  static Optional<VfLayout> of(HostView host, PciIdentity id) {
    return host.read(LAYOUT, id);
  }

  /** The number of each subfunction, by its name. One without a readable number is left out. */
  Map<String, Integer> subfunctionNumbers(HostView host, PciIdentity id) {
    return subfunctions.isEmpty()
        ? Map.of()
        : host.read(NUMBERS, new Subfunctions(id.path(), subfunctions)).orElse(Map.of());
  }

  private static VfLayout read(HostFiles files, PciIdentity id) throws IOException {
    String path = id.path();
    List<Vf> vfs = new ArrayList<>();
    List<String> subfunctions = new ArrayList<>();
    for (String entry : files.names(path)) {
      Matcher link = VF_LINK.matcher(entry);
      if (link.matches()) {
        int index = Integer.parseInt(link.group(1));
        Optional<String> address = files.linkName(path + "/" + entry);
        if (address.isPresent()) {
          vfs.add(new Vf(address.get(), index, driver(files, path + "/" + entry)));
        }
      } else if (SUBFUNCTION.matcher(entry).matches()) {
        subfunctions.add(entry);
      }
    }
    return new VfLayout(
        driver(files, path),
        files.linkName(path + "/physfn"),
        files.names(NetInterface.directory(files, path)),
        files.exists(path + "/sriov_totalvfs"),
        List.copyOf(vfs),
        List.copyOf(subfunctions));
  }

  private static String driver(HostFiles files, String path) throws IOException {
    return files.linkName(path + "/driver").orElse("");
  }

  private static Map<String, Integer> readNumbers(HostFiles files, Subfunctions wanted) {
    Map<String, Integer> numbers = new TreeMap<>();
    for (String name : wanted.names()) {
      files
          .number(wanted.path() + "/" + name + "/sfnum")
          .ifPresent(number -> numbers.put(name, number));
    }
    return numbers;
  }
}
