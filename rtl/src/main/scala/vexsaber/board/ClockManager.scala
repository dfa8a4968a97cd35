package vexsaber.board

import spinal.core._

/** The oscillator is divided by `predivide` and multiplied to the VCO, which `divide` brings down. */
case class PllConfig(inputMhz: Int, predivide: Int, multiply: Int, divide: Int)

/** The SoC's clock, and whether it is stable. */
case class ManagedClock(clock: Bool, locked: Bool)

object ClockManager {
  def apply(family: String, config: PllConfig, oscillator: Bool): ManagedClock = family match {
    case "xc7" =>
      val pll = new PLLE2_BASE(config).setName("pll")
      val buffer = new BUFG().setName("clock_buffer")
      pll.CLKIN1 := oscillator
      pll.CLKFBIN := pll.CLKFBOUT
      Seq(pll.RST, pll.PWRDWN).foreach(_ := False)
      buffer.I := pll.CLKOUT0
      ManagedClock(buffer.O, pll.LOCKED)
    case "ecp5" =>
      val pll = new EHXPLLL(config).setName("pll")
      pll.CLKI := oscillator
      pll.CLKFB := pll.CLKOP
      Seq(pll.RST, pll.STDBY, pll.PHASESEL0, pll.PHASESEL1, pll.PLLWAKESYNC, pll.ENCLKOP).foreach(_ := False)
      Seq(pll.PHASEDIR, pll.PHASESTEP, pll.PHASELOADREG).foreach(_ := True)
      ManagedClock(pll.CLKOS, pll.LOCK)
    case "simulated" => ManagedClock(oscillator, True)
  }
}

/** The PLL of a Xilinx 7-series FPGA. Nothing outside needs its phase, so the feedback is direct. */
class PLLE2_BASE(config: PllConfig) extends BlackBox {
  addGeneric("CLKIN1_PERIOD", 1000.0 / config.inputMhz)
  addGeneric("DIVCLK_DIVIDE", config.predivide)
  addGeneric("CLKFBOUT_MULT", config.multiply)
  addGeneric("CLKOUT0_DIVIDE", config.divide)
  val CLKIN1, CLKFBIN, RST, PWRDWN = in Bool ()
  val CLKOUT0, CLKFBOUT, LOCKED = out Bool ()
}

class BUFG extends BlackBox {
  val I = in Bool ()
  val O = out Bool ()
}

/** The PLL of a Lattice ECP5. CLKOP only closes the loop, which leaves CLKOS's divider free. */
class EHXPLLL(config: PllConfig) extends BlackBox {
  addGeneric("CLKI_DIV", config.predivide)
  addGeneric("CLKFB_DIV", 1)
  addGeneric("FEEDBK_PATH", "CLKOP")
  for ((output, divide) <- Seq("CLKOP" -> config.multiply, "CLKOS" -> config.divide)) {
    addGeneric(s"${output}_ENABLE", "ENABLED")
    addGeneric(s"${output}_DIV", divide)
    addGeneric(s"${output}_CPHASE", divide - 1)
  }
  // The loop filter that Project Trellis's ecppll chooses.
  addAttribute("ICP_CURRENT", "12")
  addAttribute("LPF_RESISTOR", "8")
  addAttribute("MFG_ENABLE_FILTEROPAMP", "1")
  addAttribute("MFG_GMCREF_SEL", "2")
  val CLKI, CLKFB, RST, STDBY, PLLWAKESYNC, ENCLKOP = in Bool ()
  val PHASESEL0, PHASESEL1, PHASEDIR, PHASESTEP, PHASELOADREG = in Bool ()
  val CLKOP, CLKOS, LOCK = out Bool ()
}
