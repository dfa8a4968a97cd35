package vexsaber.cpu

import spinal.core._
import vexriscv.plugin._
import vexriscv.{VexRiscv, VexRiscvConfig}
import vexsaber.isa.Group
import vexsaber.keccak.KeccakPlugin
import vexsaber.scalar.{BitManipulationPlugin, LoopPlugin}
import vexsaber.soc.SocConfig
import vexsaber.toeplitz.ToeplitzPlugin
import vexsaber.vector.VectorPlugin
import vexsaber.verilog.{UnitPlugin, VerilogPlugin}

/** The five-stage RV32IM VexRiscv of every rung, with the plugins that `config` adds. */
class Core(config: SocConfig, resetVector: Long) extends Area {
  private val fetcher = new IBusSimplePlugin(
    resetVector = resetVector,
    cmdForkOnSecondStage = false,
    cmdForkPersistence = false,
    catchAccessFault = true,
    pendingMax = 3
  )
  private val loadStore = new DBusSimplePlugin(catchAddressMisaligned = true, catchAccessFault = true)
  private val csrs = new MachineModePlugin(config, resetVector)

  private val rv32im = Seq(
    fetcher,
    loadStore,
    csrs,
    new DecoderSimplePlugin(catchIllegalInstruction = true),
    new RegFilePlugin(regFileReadyKind = vexriscv.plugin.ASYNC),
    new IntAluPlugin,
    new SrcPlugin(separatedAddSub = true),
    new FullBarrelShifterPlugin(earlyInjection = true),
    new HazardSimplePlugin(true, true, true, true),
    new MulPlugin,
    new DivPlugin,
    new BranchPlugin(earlyBranch = false, catchAddressMisaligned = true),
    new PredictionPlugin(config),
    new StoreFaultPlugin
  )

  val units = new UnitMemoryPlugin(config)
  val vector = Option.when(config.has("helium"))(new VectorPlugin(config))
  val keccak = Option.when(config.has("keccak"))(new KeccakPlugin(config))
  val toeplitz = Option.when(config.has("toeplitz"))(new ToeplitzPlugin(config))
  val verilogUnits = UnitPlugin.all(config)
  val tracer = config.trace generate new TracePlugin(config.isa)

  /** The scalar instructions of a group `foo` are built by `vexsaber.scalar.FooPlugin`, or in Verilog. */
  private val scalar = Option.when(config.has("helium"))(new LoopPlugin(config)).toSeq ++
    Option.when(config.isa.instructions.exists(_.ratified))(new BitManipulationPlugin(config)) ++
    Group.instances(config, classOf[CustomPlugin])(group => s"vexsaber.scalar.${group}Plugin") ++
    VerilogPlugin.all(config)
  private val builders = scalar ++ vector ++ keccak ++ toeplitz ++ verilogUnits
  CustomPlugin.requireAllBuilt(config, builders)

  private val customCsrs = new CustomCsrPlugin(config)
  private val extensions =
    Seq(new StallPlugin, new CustomDecodePlugin(config), customCsrs, units) ++
      Option.when(config.isa.instructions.exists(_.has("rs3")))(new ThirdSourcePlugin(config)) ++
      builders ++ Seq(customCsrs.Unclaimed) ++ Option(tracer)

  val cpu = new VexRiscv(VexRiscvConfig(rv32im ++ extensions))
  csrs.externalInterrupt := False

  def iBus: IBusSimpleBus = fetcher.iBus
  def dBus: DBusSimpleBus = loadStore.dBus
  def timerInterrupt: Bool = csrs.timerInterrupt
}
