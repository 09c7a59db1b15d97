//! The functions and data of V8 that its Rust crate does not bind. The build script checks that each exists.

/// Defines `symbol!(name)`, for use in `link_name` and `export_name`, and the lists.
macro_rules! symbols {
    (wrapped { $($wrapped:ident = $old:expr,)* } used { $($used:ident = $name:expr,)* }) => {
        #[allow(unused_macros, reason = "the build script needs only the lists")]
        macro_rules! symbol {
            $(($wrapped) => { $old };)*
            $(($used) => { $name };)*
        }
        /// The linker sends V8's calls of these to `overrides/`.
        pub const WRAPPED: &[&str] = &[$($old),*];
        pub const USED: &[&str] = &[$($name),*];
    };
}

symbols! {
    wrapped {
        cpu_frequency = "_ZN4absl13base_internal19NominalCPUFrequencyEv",
        initialize_stub_cache = "_ZN2v88internal9StubCache10InitializeEv",
        construct_stub_cache = "_ZN2v88internal9StubCacheC1EPNS0_7IsolateE",
        detect_unrollable_loops = "_ZN2v88internal8compiler10turboshaft21LoopUnrollingAnalyzer21DetectUnrollableLoopsEv",
        allocate_pages = "_ZN2v84base13PageAllocator13AllocatePagesEPvmmNS_13PageAllocator10PermissionE",
        free_pages = "_ZN2v84base13PageAllocator9FreePagesEPvm",
        fmod = "fmod",
        context_of_script = "_ZNK2v85debug6Script9ContextIdEv",
        out_of_memory = "_ZN2v88internal2V823FatalProcessOutOfMemoryEPNS0_7IsolateEPKcRKNS_10OOMDetailsE",
        invalid_size = "_ZN2v84base21FatalNoSecurityImpactEPKcz",
    }
    used {
    }
}
