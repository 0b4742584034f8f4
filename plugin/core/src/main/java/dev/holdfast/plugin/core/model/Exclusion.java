package dev.holdfast.plugin.core.model;

import java.util.List;

/**
 * Why a pool does not offer one of its grants.
 *
 * @param ids the devices that leave the list; none for a grant of the whole pool
 * @param lasting true if the grant belongs to another pool, and false if it only waits to be free
 */
public record Exclusion(String name, List<String> ids, String why, boolean lasting) {
  public Exclusion {
    ids = List.copyOf(ids);
  }
}
