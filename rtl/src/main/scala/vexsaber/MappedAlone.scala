package vexsaber

import spinal.core._

/** A module that is written to suit LUTs of six inputs. Yosys and Vivado both leave its border in place,
  * since with the logic around it they would find a larger mapping.
  */
abstract class MappedAlone extends Component {
  addAttribute("keep_hierarchy", "yes")
}
