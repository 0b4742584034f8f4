/**
 * Makes the changes on the node that pools ask for: CDI specs, Multus files and links to set up.
 *
 * <p>May use {@code family}, {@code host}, {@code inventory}, {@code model}, {@code ownership} and
 * the common module.
 */
package dev.holdfast.plugin.node;
