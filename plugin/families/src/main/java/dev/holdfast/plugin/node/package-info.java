/**
 * Makes the changes on the node that pools ask for: CDI specs, Multus files and links to set up.
 */
package dev.holdfast.plugin.node;
