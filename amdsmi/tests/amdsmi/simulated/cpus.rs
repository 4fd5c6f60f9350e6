//! Readings come from the right messages of the right socket, and settings make the right ones.
//!
//! The ids and the layouts of the words are those of the kernel's `amd_hsmp.h`.

use amdsmi::*;

use super::hsmp::{self, answer, sends};

macro_rules! cpu_tests {
    ($(fn $name:ident($machine:ident, $cpu:ident, protocol = $protocol:literal) $body:block)+) => {$(
        #[test]
        #[ignore = "needs the simulator, a CPU of Zen 3 or later: run `cargo xtask test`"]
        fn $name() {
            hsmp::run($protocol, |$machine, $cpu| $body);
        }
    )+};
}

cpu_tests! {
    fn cpus_are_found_beside_the_gpus(m, cpu, protocol = 7) {
        let ((family, model), (threads, cores)) = (hsmp::family_and_model(), hsmp::threads_and_cores());
        let threads = threads / cores;
        m.reads(cpu.identity(), &format!("CpuIdentity {{ name: Some(\"Mock EPYC\"), family: {family}, model: {model}, threads_per_core: {threads}, first_core: {cores} }}"));
        assert_eq!(cpu.socket(), 1);
        hsmp::answer_on_first_socket();
        answer(&[(0x02, &[0x5e_7a03])]);
        m.reads(cpu.firmware(), "CpuFirmware { version: Version { major: 94, minor: 122, patch: 3 }, protocol: 7, driver: Some((2, 5)) }");
        let [gpu, _] = m.gpus();
        m.reads(gpu.temperature_celsius(TemperatureSensor::Edge).map(|celsius| celsius > 0), "true");
        m.reads(gpu.smi().gpu_at("ffff:ff:1f.7".parse().unwrap()), "NoDevice");
    }

    fn cpu_power(m, cpu, protocol = 7) {
        answer(&[(0x04, &[240_500]), (0x06, &[360_000]), (0x07, &[400_000]), (0x0b, &[1]), (0x11, &[37]), (0x1b, &[199_000])]);
        m.reads(cpu.milliwatts(), "240500");
        m.reads(cpu.rail_milliwatts(), "199000");
        m.reads(cpu.power_cap(), "CpuPowerCap { milliwatts: 360000, max_milliwatts: 400000 }");
        m.reads(cpu.is_too_hot(), "true");
        m.reads(cpu.busy_percent(), "37");
        m.reads(cpu.temperature_celsius(), "NotSupported");
        m.reads(cpu.metrics(), "NotSupported");
        sends(m, cpu.set_power_cap_milliwatts(300_000), 0x05, Some(300_000));
        m.reads(cpu.set_power_cap_milliwatts(300), "InvalidArgument");
        m.reads(cpu.set_power_cap_milliwatts(400_001), "InvalidArgument");
        // The counter has two words, and steps of 2⁻¹⁴ J.
        answer(&[(0x30, &[14 << 8]), (0x32, &[1 << 13, 1]), (0x21, &[2])]);
        m.reads(cpu.joules(), "262144.5");
        m.reads(cpu.efficiency_mode(), "Some(Io)");
        sends(m, cpu.set_efficiency_mode(EfficiencyMode::BalancedMemory), 0x21, Some(3));
        sends(m, cpu.set_efficiency_mode(EfficiencyMode::Balanced), 0x21, Some(5));
    }

    fn a_cpu_with_protocol_4_tells_its_temperature(m, cpu, protocol = 4) {
        answer(&[(0x15, &[61 << 8 | 3 << 5])]);
        m.reads(cpu.temperature_celsius(), "61.375");
        m.reads(cpu.dimm(0x80), "NotSupported");
        m.reads(cpu.joules(), "NotSupported");
    }

    fn cpu_clocks(m, cpu, protocol = 7) {
        answer(&[(0x0f, &[1800, 3000]), (0x10, &[4100]), (0x19, &[3700 << 16 | 0b1010]), (0x1c, &[5000 << 16 | 600])]);
        m.reads(cpu.clocks(), "CpuClocks { core_limit_mhz: 4100, fabric_mhz: 1800, memory_mhz: 3000 }");
        m.reads(cpu.clock_limit(), r#"CpuClockLimit { mhz: 3700, causes: ["PROCHOT", "PPT Limit"] }"#);
        m.reads(cpu.core_range_mhz(), "600..=5000");
        sends(m, cpu.set_boost_limit_mhz(3000), 0x09, Some(3000));
        m.reads(cpu.set_boost_limit_mhz(65536), "InvalidArgument");
        sends(m, cpu.set_fabric_pstate(Some(1)), 0x0d, Some(1));
        sends(m, cpu.set_fabric_pstate(None), 0x0e, None);
        m.reads(cpu.set_fabric_pstate(Some(5)), "InvalidArgument");
        sends(m, cpu.set_fabric_pstates(1..=2), 0x22, Some(0x0201));
        m.reads(cpu.set_fabric_pstates(0..=5), "InvalidArgument");
        answer(&[(0x13, &[0x0301]), (0x27, &[1]), (0x28, &[1])]);
        m.reads(cpu.io_clock_levels(2), "1..=3");
        sends(m, cpu.set_io_clock_levels(2, 1..=3), 0x12, Some(0x02_0301));
        m.reads(cpu.io_clock_levels(4), "InvalidArgument");
        m.reads(cpu.rails_share_limit(), "true");
        m.reads(cpu.fabric_sleeps(), "true");
        for on in [false, true] {
            sends(m, cpu.set_rails_share_limit(on), 0x27, Some(on.into()));
            sends(m, cpu.set_fabric_sleeps(on), 0x28, Some(on.into()));
        }
    }

    fn cpu_memory_and_links(m, cpu, protocol = 7) {
        // A module's temperature is in quarters of a degree.
        answer(&[(0x14, &[576 << 20 | 144 << 8 | 25]), (0x16, &[0b1001]), (0x17, &[3500 << 17]), (0x18, &[183 << 21])]);
        m.reads(cpu.memory_traffic(), "MemoryTraffic { gigabytes_per_second: 144, max_gigabytes_per_second: 576, percent: 25 }");
        m.reads(cpu.dimm(0x81), "Dimm { milliwatts: 3500, celsius: 45.75, refreshes_twice: true }");
        sends(m, cpu.dimm(0x81), 0x16, Some(0x81));
        answer(&[(0x1d, &[9000]), (0x1e, &[7000]), (0x20, &[2]), (0x26, &[0x0100])]);
        m.reads(cpu.io_megabits_per_second("P1"), "9000");
        sends(m, cpu.io_megabits_per_second("P1"), 0x1d, Some(0x0201));
        m.reads(cpu.xgmi_megabits_per_second("G0", Direction::Write), "7000");
        sends(m, cpu.xgmi_megabits_per_second("G0", Direction::Write), 0x1e, Some(0x1004));
        m.reads(cpu.io_megabits_per_second("Q9"), "InvalidArgument");
        m.reads(cpu.io_megabits_per_second("P\0"), "InvalidArgument");
        sends(m, cpu.set_xgmi_widths(LinkWidth::Half..=LinkWidth::Full), 0x0c, Some(0x0102));
        m.reads(cpu.set_xgmi_widths(LinkWidth::Full..=LinkWidth::Half), "InvalidArgument");
        sends(m, cpu.set_die_link_widths(LinkWidth::Least..=LinkWidth::Half), 0x1f, Some(0x0001));
        m.reads(cpu.xgmi_pstates(), "0..=1");
        sends(m, cpu.set_xgmi_pstates(0..=1), 0x26, Some(0x0100));
        m.reads(cpu.set_pcie_rate(PcieRate::Gen4), "Some(Gen5)");
        sends(m, cpu.set_pcie_rate(PcieRate::Gen4), 0x20, Some(1));
    }

    fn no_core_stands_in_for_another(m, _cpu, protocol = 7) {
        let cores = Smi::new().unwrap().cpu_cores().unwrap();
        assert_eq!(cores.len(), hsmp::threads_and_cores().1.min(256) as usize);
        let core = cores.last().unwrap();
        assert_eq!(core.index(), cores.len() - 1);
        let apic = 0x10 + core.index() as u32;
        hsmp::answer_on_first_socket();
        answer(&[(0x0a, &[4500]), (0x1a, &[3900]), (0x30, &[14 << 8]), (0x31, &[3 << 13, 0])]);
        m.reads(core.boost_limit_mhz(), "4500");
        m.reads(core.clock_limit_mhz(), "3900");
        m.reads(core.joules(), "1.5");
        sends(m, core.joules(), 0x31, Some(apic));
        sends(m, core.set_boost_limit_mhz(3000), 0x08, Some(apic << 16 | 3000));
    }

    fn the_table_of_an_mi300a(m, cpu, protocol = 6) {
        let mut table = vec![0; 2048];
        let mut put = |offset: usize, value: f64| table[offset..][..4].copy_from_slice(&(value as i32).to_le_bytes());
        for (offset, value) in [(4, 71.5), (8, -2.0), (12, 55.0), (40, 550.0), (48, 312.25), (1268, 12.5), (1272, 99.0), (1276, 40.0)] {
            put(offset, value * 1024.0);
        }
        for (offset, joules) in [(60, 1000.5), (68, 200.0), (76, 600.0), (92, 100.0)] {
            put(offset, joules * 65536.0);
        }
        hsmp::write("/sys/devices/platform/amd_hsmp/socket1/metrics_bin", table);
        hsmp::answer_on_first_socket();
        answer(&[(0x23, &[5])]);
        m.reads(cpu.metrics(), "CpuMetrics { revision: 5, hotspot_celsius: 71.5, regulator_celsius: -2.0, memory_celsius: 55.0, \
            watts: 312.25, cap_watts: 550.0, joules: 1000.5, cpu_joules: 200.0, graphics_joules: 600.0, memory_joules: 100.0, \
            cpu_percent: 12.5, graphics_percent: 99.0, memory_percent: 40.0 }");
    }

    fn a_message_that_fails_is_an_error(m, cpu, protocol = 7) {
        for (errno, kind) in [(libc::EBUSY, "Busy"), (libc::EREMOTEIO, "Other"), (libc::ETIMEDOUT, "Other"), (libc::ENOMSG, "NotSupported")] {
            hsmp::fail(0x11, errno);
            hsmp::fail(0x09, errno);
            m.reads(cpu.busy_percent(), kind);
            m.reads(cpu.set_boost_limit_mhz(3000), kind);
            m.reads(cpu.is_too_hot(), "false");
        }
        m.set_user(1000);
        m.reads(cpu.set_fabric_pstate(None), "NeedsRoot");
        m.reads(cpu.is_too_hot(), "false");
    }
}

machine_tests! {
    fn cpus_must_be_asked_for_at_the_start(m) {
        let smi = Smi::new().unwrap();
        assert!(smi.cpus().unwrap_err().to_string().contains("Smi::with_cpus"));
        m.reads(Smi::with_cpus(), "InvalidArgument");
    }
}
