//! Calls of the real HSA runtime.

use std::ffi::{CStr, c_void};

use hsa_sys::*;

const SUCCESS: hsa_status_t = hsa_status_t::HSA_STATUS_SUCCESS;

unsafe extern "C" fn collect(agent: hsa_agent_t, agents: *mut c_void) -> hsa_status_t {
    // SAFETY: the test passes its list, and does not touch it meanwhile.
    unsafe { &mut *agents.cast::<Vec<hsa_agent_t>>() }.push(agent);
    SUCCESS
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_agents_include_a_gpu_and_a_signal_counts() -> Result<(), Box<dyn std::error::Error>> {
    let (mut agents, mut signal) = (Vec::<hsa_agent_t>::new(), hsa_signal_t::default());
    // SAFETY: `collect` gets the list that it expects, and a name has 64 bytes.
    unsafe {
        assert_eq!(hsa_init()?, SUCCESS);
        assert_eq!(
            hsa_iterate_agents(Some(collect), (&raw mut agents).cast())?,
            SUCCESS
        );
        let mut names = Vec::new();
        for agent in agents {
            let (query, mut name) = (hsa_agent_info_t::HSA_AGENT_INFO_NAME, [0u8; 64]);
            assert_eq!(
                hsa_agent_get_info(agent, query, name.as_mut_ptr().cast())?,
                SUCCESS
            );
            names.push(CStr::from_bytes_until_nul(&name)?.to_str()?.to_owned());
        }
        assert!(
            names.iter().any(|name| name.starts_with("gfx")),
            "{names:?}"
        );

        assert_eq!(
            hsa_signal_create(40, 0, std::ptr::null(), &mut signal)?,
            SUCCESS
        );
        hsa_signal_add_relaxed(signal, 2)?;
        assert_eq!(hsa_signal_load_relaxed(signal)?, 42);
        assert_eq!(
            [hsa_signal_destroy(signal)?, hsa_shut_down()?],
            [SUCCESS; 2]
        );
    }
    Ok(())
}
