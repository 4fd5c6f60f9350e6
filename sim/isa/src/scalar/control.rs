//! Scalar instructions that steer a wave: branches, EXEC, waits, messages and hardware registers.

use super::{Idle, Instruction, Op, Ordered, Tested, table};
use crate::bits::Bits;
use crate::wave::{EXEC, M0, Mode, Scalars, Step, Stop, Uniform, VCC, Wave};
use crate::{FaultKind, LDS_APERTURE, PRIVATE_APERTURE};

pub(super) static OPS: &[Op] = table! { |w, i|
    Sopp  1 s_endpgm() -> Step = Err(Stop::End);
    Sopp  2 s_branch(k: i64) -> Step = branch(i, k, true);
    Sopp  4 s_cbranch_scc0(k: i64) -> Step = branch(i, k, !w.s.scc);
    Sopp  5 s_cbranch_scc1(k: i64) -> Step = branch(i, k, w.s.scc);
    Sopp  6 s_cbranch_vccz(k: i64) -> Step = branch(i, k, w.s.pair(VCC) == 0);
    Sopp  7 s_cbranch_vccnz(k: i64) -> Step = branch(i, k, w.s.pair(VCC) != 0);
    Sopp  8 s_cbranch_execz(k: i64) -> Step = branch(i, k, w.s.exec() == 0);
    Sopp  9 s_cbranch_execnz(k: i64) -> Step = branch(i, k, w.s.exec() != 0);
    Sopp 10 s_barrier() -> Step = Err(Stop::Barrier);
    Sopp 13 s_sethalt(k: u32) -> Step = if k.bit(0) { unsupported("halting a wave") } else { Ok(()) };
    Sopp 14 s_sleep() -> Step = Err(Stop::Sleep);
    Sopp 16 s_sendmsg(k: u32) -> Step = send_message(w, k);
    Sopp 18 s_trap(k: u32) -> Step = trap(k as u8);
    Sop1 28 s_getpc_b64() -> u64 = i.next;
    Sop1 29 s_setpc_b64(a: u64) -> Step = Err(Stop::Jump(a));
    Sop1 30 s_swappc_b64(a: u64) -> Step = { w.s.set_pair(i.destination, i.next); Err(Stop::Jump(a)) };
    Sopk 21 s_call_b64(_: u64, k: i64) -> Step = { w.s.set_pair(i.destination, i.next); branch(i, k, true) };

    // An instruction is complete when the next starts, but other host threads must see it so too.
    Sopp 12 s_waitcnt() -> Ordered = ();
    // There are no hazards, priorities, caches or counters.
    Sopp  0 s_nop() -> Idle = ();
    Sopp  3 s_wakeup() -> Idle = ();
    Sopp 15 s_setprio() -> Idle = ();
    Sopp 19 s_icache_inv() -> Idle = ();
    Sopp 20 s_incperflevel() -> Idle = ();
    Sopp 21 s_decperflevel() -> Idle = ();
    Sopp 22 s_ttracedata() -> Idle = ();

    Sop1 32 s_and_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| a & exec);
    Sop1 33 s_or_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| a | exec);
    Sop1 34 s_xor_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| a ^ exec);
    Sop1 35 s_andn2_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| a & !exec);
    Sop1 36 s_orn2_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| a | !exec);
    Sop1 37 s_nand_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| !(a & exec));
    Sop1 38 s_nor_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| !(a | exec));
    Sop1 39 s_xnor_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| !(a ^ exec));
    Sop1 51 s_andn1_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| !a & exec);
    Sop1 52 s_orn1_saveexec_b64(a: u64) -> (u64, bool) = swap_exec(w.s, |exec| !a | exec);
    Sop1 53 s_andn1_wrexec_b64(a: u64) -> Tested<u64> = { swap_exec(w.s, |exec| !a & exec); w.s.exec() };
    Sop1 54 s_andn2_wrexec_b64(a: u64) -> Tested<u64> = { swap_exec(w.s, |exec| a & !exec); w.s.exec() };

    Sop1 42 s_movrels_b32(_: u32) -> u32 = w.s.read(relative_source(w.s, i)) as u32;
    Sop1 43 s_movrels_b64(_: u64) -> u64 = w.s.read(relative_source(w.s, i));
    Sop1 44 s_movreld_b32(a: u32) -> () = w.s.set(relative(w.s, i.destination), a);
    Sop1 45 s_movreld_b64(a: u64) -> () = w.s.set_pair(relative(w.s, i.destination), a);
    Sopc 17 s_set_gpr_idx_on(index: u32, mode: u32) -> () = start_indexing(w.s, index, mode);
    Sop1 50 s_set_gpr_idx_idx(index: u32) -> () = set_m0_field(w.s, 0, 8, index);
    Sopp 28 s_set_gpr_idx_off() -> () = w.s.indexing = false;
    Sopp 29 s_set_gpr_idx_mode(mode: u32) -> () = set_m0_field(w.s, 12, 4, mode);

    Sopk 17 s_getreg_b32(_: u32, k: u32) -> Step = get_register(w, k, i.destination);
    Sopk 18 s_setreg_b32(a: u32, k: u32) -> Step = set_register(w.s, k, a);
    Sopk 20 s_setreg_imm32_b32(a: u32, k: u32) -> Step = set_register(w.s, k, a);
};

fn unsupported(feature: &'static str) -> Step {
    Err(FaultKind::Unsupported(feature).into())
}

fn branch(instruction: &Instruction, words: i64, taken: bool) -> Step {
    match taken {
        true => Err(Stop::Jump(instruction.next.wrapping_add_signed(4 * words))),
        false => Ok(()),
    }
}

fn send_message(wave: &Wave, message: u32) -> Step {
    const INTERRUPT: u32 = 1;
    if message.field(0, 4) != INTERRUPT {
        return unsupported("messages other than an interrupt");
    }
    wave.machine.interrupt(wave.s.get(M0));
    Ok(())
}

fn trap(number: u8) -> Step {
    /// With no debugger attached, a wave runs on past a breakpoint.
    const BREAKPOINT: u8 = 3;
    match number {
        BREAKPOINT => Ok(()),
        _ => Err(FaultKind::Trap(number).into()),
    }
}

/// Returns the old EXEC, and whether any lane is left in the new one.
fn swap_exec(scalars: &mut Scalars, change: impl FnOnce(u64) -> u64) -> (u64, bool) {
    let old = scalars.exec();
    let new = change(old);
    scalars.set_pair(EXEC, new);
    (old, new != 0)
}

fn relative(scalars: &Scalars, register: u8) -> u8 {
    register.wrapping_add(scalars.get(M0) as u8) % 128
}

fn relative_source(scalars: &Scalars, instruction: &Instruction) -> Uniform {
    match instruction.sources[0] {
        Uniform::Register(register) => Uniform::Register(relative(scalars, register)),
        other => other,
    }
}

fn with_field(word: u32, low: u32, width: u32, value: u32) -> u32 {
    word ^ (word.field(low, width) ^ value.field(0, width)) << low
}

fn set_m0_field(scalars: &mut Scalars, low: u32, width: u32, value: u32) {
    scalars.set(M0, with_field(scalars.get(M0), low, width, value));
}

fn start_indexing(scalars: &mut Scalars, index: u32, mode: u32) {
    set_m0_field(scalars, 0, 8, index);
    set_m0_field(scalars, 12, 4, mode);
    scalars.indexing = true;
}

const MODE: u32 = 1;
const STATUS: u32 = 2;
const TRAP_STATUS: u32 = 3;
const HARDWARE_ID: u32 = 4;
const APERTURE_BASES: u32 = 15;

/// The register, the first bit and the width that the immediate of `s_getreg` or `s_setreg` names.
fn register_field(immediate: u32) -> (u32, u32, u32) {
    (
        immediate.field(0, 6),
        immediate.field(6, 5),
        immediate.field(11, 5) + 1,
    )
}

fn get_register(wave: &mut Wave, immediate: u32, destination: u8) -> Step {
    let (register, low, width) = register_field(immediate);
    let value = match register {
        MODE => wave.s.mode.bits(),
        STATUS => wave.s.scc.into(),
        TRAP_STATUS => 0,
        HARDWARE_ID => {
            // Workgroups go round an MI210's 8 shader engines of 13 compute units.
            let unit = (wave.group_number % (8 * 13)) as u32;
            (unit / 13) << 13 | (unit % 13) << 8
        }
        APERTURE_BASES => ((LDS_APERTURE >> 48) << 16 | PRIVATE_APERTURE >> 48) as u32,
        _ => return unsupported("reading this hardware register"),
    };
    wave.s.set(destination, value.field(low, width));
    Ok(())
}

fn set_register(scalars: &mut Scalars, immediate: u32, value: u32) -> Step {
    let (MODE, low, width) = register_field(immediate) else {
        return unsupported("writing a hardware register other than MODE");
    };
    scalars.mode = Mode::new(with_field(scalars.mode.bits(), low, width, value))?;
    Ok(())
}
