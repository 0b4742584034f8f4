package dev.holdfast.plugin.discovery;

import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * One pass over a list of pool definitions.
 *
 * @param excess the limit of the node that the pools pass; that pool and all later ones are refused
 */
record Discovery(List<Pool> pools, Optional<String> excess) {
  /** {@code discover} is given a definition, and the pools before it. */
  static Discovery of(
      List<PoolDefinition> definitions, BiFunction<PoolDefinition, List<Pool>, Pool> discover) {
    List<Pool> pools = new ArrayList<>();
    NodeSize size = NodeSize.NONE;
    for (PoolDefinition definition : definitions) {
      if (size.excess().isPresent()) {
        pools.add(refused(definition, size.excess().get()));
        continue;
      }
      Pool found = discover.apply(definition, pools);
      size = size.plus(found);
      pools.add(size.excess().map(why -> refused(definition, why)).orElse(found));
    }
    return new Discovery(pools, size.excess());
  }

  private static Pool refused(PoolDefinition definition, String why) {
    PoolBuilder pool = new PoolBuilder(definition);
    pool.error(why);
    return pool.build();
  }
}
