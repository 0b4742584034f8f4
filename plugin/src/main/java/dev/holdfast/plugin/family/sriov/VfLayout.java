package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.PciIdentity;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
    List<Vf> vfs,
    List<String> subfunctions) {
  private static final Pattern VF_LINK = Pattern.compile("virtfn([0-9]{1,9})");

  record Vf(String address, int index, String driver) {}

  static Optional<VfLayout> of(HostView host, PciIdentity id) {
    return host.read(new Read(id));
  }

  private record Read(PciIdentity id) implements HostRead<VfLayout> {
    @Override
    public String subject() {
      return "the PCI function " + id.address();
    }

    @Override
    public boolean isAnnounced() {
      return true;
    }

    @Override
    public VfLayout read(HostFiles files) throws IOException {
      String path = id.path();
      List<Vf> vfs = new ArrayList<>();
      List<String> subfunctions = new ArrayList<>();
      for (String entry : files.names(path)) {
        Matcher link = VF_LINK.matcher(entry);
        if (link.matches()) {
          Optional<String> address = files.linkName(path + "/" + entry);
          if (address.isPresent()) {
            vfs.add(
                new Vf(
                    address.get(),
                    Integer.parseInt(link.group(1)),
                    driver(files, path + "/" + entry)));
          }
        } else if (Subfunctions.isName(entry)) {
          subfunctions.add(entry);
        }
      }
      return new VfLayout(
          driver(files, path),
          files.linkName(path + "/physfn"),
          files.names(path + "/net"),
          List.copyOf(vfs),
          List.copyOf(subfunctions));
    }

    private static String driver(HostFiles files, String path) throws IOException {
      return files.linkName(path + "/driver").orElse("");
    }
  }
}
