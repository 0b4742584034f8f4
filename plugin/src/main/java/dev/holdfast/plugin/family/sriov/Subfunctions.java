package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The numbers of a function's subfunctions, by name. One without a readable number is absent. */
record Subfunctions(String path, List<String> names) implements HostRead<Map<String, Integer>> {
  static final String TYPE = "sf";

  private static final Pattern NAME = Pattern.compile("[^.]+\\." + TYPE + "\\.[0-9]+");

  static boolean isName(String entry) {
    return NAME.matcher(entry).matches();
  }

  @Override
  public String subject() {
    return "the subfunctions of " + path;
  }

  @Override
  public boolean isAnnounced() {
    return true;
  }

  @Override
  public Map<String, Integer> read(HostFiles files) {
    Map<String, Integer> numbers = new TreeMap<>();
    for (String name : names) {
      files.number(path + "/" + name + "/sfnum").ifPresent(number -> numbers.put(name, number));
    }
    return numbers;
  }
}
