//! Setters reach the driver's files with the right values.

use amdsmi::*;

const OVERDRIVE: &str = "OD_SCLK:\n0: 500Mhz\n1: 1700Mhz\nOD_MCLK:\n0: 400Mhz\n1: 1600Mhz\n\
                         OD_RANGE:\nSCLK: 500Mhz 2000Mhz\nMCLK: 400Mhz 1800Mhz";

machine_tests! {
    fn power(m) {
        m.set(&[("pp_power_profile_mode", "NUM MODE_NAME\n 0 BOOTUP_DEFAULT*:\n 5 COMPUTE :")]);
        let [gpu, other] = m.gpus();
        let limit = PowerLimit::Sustained;
        m.reads(gpu.power_limits(), "[Sustained]");
        m.stores(gpu.set_power_cap_watts(limit, 250), "hwmon/hwmon0/power1_cap", "250000000");
        m.reads(gpu.set_power_cap_watts(limit, 301), "InvalidArgument");
        m.reads(gpu.set_power_cap_watts(limit, 0), "InvalidArgument");
        m.reads(gpu.power_cap(limit), "PowerCap { watts: 250, default_watts: 300, min_watts: 0, max_watts: 300 }");
        m.reads(other.power_cap(limit).map(|cap| cap.watts), "300");
        m.reads(gpu.power_profiles(), "PowerProfiles { available: [Default, Compute], current: Some(Default) }");
        m.sends(gpu.set_power_profile(PowerProfile::Compute), &["pp_power_profile_mode 5"]);
    }

    fn other_users_need_root(m) {
        let [gpu, _] = m.gpus();
        m.set_user(1000);
        m.reads(gpu.set_power_cap_watts(PowerLimit::Sustained, 250), "NeedsRoot");
        m.reads(gpu.set_performance_level(PerformanceLevel::High), "NeedsRoot");
        m.reads(gpu.reset(), "NeedsRoot");
        m.reads(gpu.performance_level(), "Auto");
        m.set_user(0);
        m.reads(gpu.reset(), "()");
    }

    fn clocks(m) {
        m.set(&[("pp_od_clk_voltage", OVERDRIVE), ("pp_dpm_socclk", "S: 19Mhz *\n0: 666Mhz \n1: 1090Mhz ")]);
        let [gpu, _] = m.gpus();
        m.reads(gpu.clock_levels(ClockDomain::Memory), "ClockLevels { mhz: [400, 700, 1200, 1600], current: Some(3) }");
        m.reads(gpu.clock_levels(ClockDomain::Soc), "ClockLevels { mhz: [666, 1090], current: None }");
        m.stores(gpu.set_performance_level(PerformanceLevel::High), "power_dpm_force_performance_level", "high");
        m.sends(gpu.set_clock_levels(ClockDomain::Memory, &[1, 3]), &["pp_dpm_mclk 1 3"]);
        m.sends(gpu.set_clock_levels(ClockDomain::Soc, &[1]), &["pp_dpm_socclk 1"]);
        m.reads(gpu.performance_level(), "Manual");
        m.reads(gpu.set_clock_levels(ClockDomain::Memory, &[64]), "InvalidArgument");
        m.sends(gpu.set_pcie_levels(&[0]), &["pp_dpm_pcie 0"]);
        m.sends(gpu.set_clock_limit_mhz(ClockDomain::Graphics, ClockLimit::Max, 1500), &["pp_od_clk_voltage s 1 1500", "pp_od_clk_voltage c"]);
        m.sends(gpu.set_deterministic_mhz(1400), &["pp_od_clk_voltage s 1 1400", "pp_od_clk_voltage c"]);
        m.reads(gpu.performance_level(), "Deterministic");
    }

    fn overdrive(m) {
        m.set(&[("pp_od_clk_voltage", OVERDRIVE), ("pp_sclk_od", "0"), ("pp_mclk_od", "2")]);
        let [gpu, _] = m.gpus();
        m.reads(gpu.overdrive_mhz(), "500..=1700");
        m.reads(gpu.set_overdrive_percent(5).and_then(|()| gpu.overdrive_percent()), "5");
        m.reads(gpu.set_overdrive_percent(21), "InvalidArgument");
        m.reads(gpu.memory_overdrive_percent(), "2");
        m.reads(gpu.voltage_regions(), "NotSupported");
        m.sends(gpu.set_overdrive_mhz(ClockDomain::Memory, ClockLimit::Max, 1700), &["pp_od_clk_voltage m 1 1700", "pp_od_clk_voltage c"]);
        m.sends(gpu.set_voltage_point(2, 1800, 950), &["pp_od_clk_voltage vc 2 1800 950", "pp_od_clk_voltage c"]);
    }

    fn fans(m) {
        m.set(&[("hwmon/hwmon0/fan1_input", "1200"), ("hwmon/hwmon0/pwm1", "51")]);
        m.set(&[("hwmon/hwmon0/pwm1_max", "255"), ("hwmon/hwmon0/pwm1_enable", "2")]);
        let [gpu, _] = m.gpus();
        m.reads(gpu.fan_rpm(0), "1200");
        m.reads(gpu.fan_percent(0), "20");
        m.stores(gpu.set_fan_percent(0, 80), "hwmon/hwmon0/pwm1", "204");
        m.reads(gpu.set_fan_percent(0, 101), "InvalidArgument");
        m.stores(Ok(()), "hwmon/hwmon0/pwm1_enable", "1");
        m.stores(gpu.reset_fan(0), "hwmon/hwmon0/pwm1_enable", "2");
    }

    fn policies(m) {
        m.set(&[("pm_policy/soc_pstate", "0 : default*\n1 : low"), ("pm_policy/xgmi_plpd", "0 : off\n2 : optimized*")]);
        m.set(&[("run_cleaner_shader", ""), ("ptl/ptl_enable", "enabled"), ("ptl/ptl_format", "I8,F16")]);
        m.set(&[("ptl/ptl_supported_formats", "I8,F16,BF16,F32,F64")]);
        m.set(&[("uma/carveout", "0"), ("uma/carveout_options", "0: Minimum (512 MB)\n1: High (8 GB)")]);
        let [gpu, _] = m.gpus();
        m.reads(gpu.soc_policies(), r#"Policies { .. current: Some(Policy { id: 0, description: "default" }) }"#);
        m.sends(gpu.set_soc_policy(1), &["soc_pstate 1"]);
        m.reads(gpu.set_soc_policy(2), "InvalidArgument");
        m.reads(gpu.xgmi_policies(), r#"Policies { .. current: Some(Policy { id: 2, description: "optimized" }) }"#);
        m.sends(gpu.set_xgmi_policy(0), &["xgmi_plpd 0"]);
        m.reads(gpu.set_process_isolation(true).and_then(|()| gpu.isolates_processes()), "true");
        m.sends(gpu.clear_local_data(), &["run_cleaner_shader 0"]);
        m.reads(gpu.limits_peak_tops(), "true");
        m.reads(gpu.limiter_formats(), "[Some(I8), Some(F16)]");
        m.stores(gpu.set_limiter_formats([LimiterFormat::F32, LimiterFormat::F64]), "ptl/ptl_format", "F32,F64");
        m.stores(gpu.set_peak_tops_limiter(false), "ptl/ptl_enable", "disabled");
        m.stores(gpu.set_carveout(1), "uma/carveout", "1");
        m.set(&[("uma/carveout", "1")]);
        m.reads(gpu.carveouts(), r#"Policies { .. current: Some(Policy { id: 1, description: "High (8 GB)" }) }"#);
    }

    fn partitions(m) {
        m.set(&[("current_compute_partition", "SPX"), ("available_compute_partition", "SPX, DPX, CPX")]);
        m.set(&[("current_memory_partition", "NPS1"), ("available_memory_partition", "NPS1, NPS4")]);
        m.set(&[("compute_partition_mem_alloc_mode", "CAPPING"), ("compute_partition_config/xcp_config", "SPX")]);
        m.set(&[("compute_partition_config/supported_xcp_configs", "SPX, DPX, CPX"), ("compute_partition_config/supported_nps_configs", "NPS1")]);
        let [gpu, _] = m.gpus();
        m.reads(gpu.compute_partition(), "Spx");
        m.reads(gpu.partition_profile(), "PartitionProfile { index: Some(0), mode: Some(Spx), partitions: Some(1) .. }");
        m.reads(gpu.partition_profiles(), "[ .. index: Some(1), mode: Some(Dpx), partitions: Some(2), memory_partitions: [Nps1] .. ]");
        m.stores(gpu.set_compute_partition(ComputePartition::Cpx), "current_compute_partition", "CPX");
        m.stores(gpu.set_partition_profile(1), "current_compute_partition", "DPX");
        m.reads(gpu.memory_partition(), "Nps1");
        m.reads(gpu.memory_partitions(), "[Nps1, Nps4]");
        m.reads(gpu.set_memory_sharing(MemorySharing::All).and_then(|()| gpu.memory_sharing()), "All");
        std::fs::remove_dir_all(m.path("/commands")).unwrap();
        m.sends(gpu.set_memory_partition(MemoryPartition::Nps4), &["current_memory_partition NPS4"]);
    }
}
