//! The functions and data of V8 that its Rust crate does not bind. The build script checks that each exists.

/// Defines `symbol!(name)`, for use in `link_name` and `export_name`, and the lists.
macro_rules! symbols {
    (wrapped { $($wrapped:ident = $old:expr,)* } used { $($used:ident = $name:expr,)* }) => {
        macro_rules! symbol {
            $(($wrapped) => { $old };)*
            $(($used) => { $name };)*
        }
        /// An array of what a macro gives for each symbol, in the order of the lists.
        #[allow(unused_macros, reason = "only the checks use it")]
        macro_rules! each_symbol {
            ($apply:ident) => { [$($apply!($old),)* $($apply!($name),)*] };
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
        fmod = "fmod",
        new_malloced = "_ZN2v88internal8MallocednwEm",
        delete_malloced = "_ZN2v88internal8MalloceddlEPv",
        sort_typed_array = "_ZN2v88internal26Runtime_TypedArraySortFastEiPmPNS0_7IsolateE",
        internalize_string = "_ZN2v88internal25Runtime_InternalizeStringEiPmPNS0_7IsolateE",
        get_property = "_ZN2v88internal19Runtime_GetPropertyEiPmPNS0_7IsolateE",
        get_property_with_receiver = "_ZN2v88internal31Runtime_GetPropertyWithReceiverEiPmPNS0_7IsolateE",
        context_of_script = "_ZNK2v85debug6Script9ContextIdEv",
        out_of_memory = "_ZN2v88internal2V823FatalProcessOutOfMemoryEPNS0_7IsolateEPKcRKNS_10OOMDetailsE",
        fatal_message = "_ZN2v84base21FatalNoSecurityImpactEPKcz",
        parse_function = "_ZN2v88internal7parsing8ParseAnyEPNS0_9ParseInfoENS0_12DirectHandleINS0_18SharedFunctionInfoEEE\
            PNS0_7IsolateENS_4base11StrongAliasINS1_23ReportStatisticsModeTagEbEE",
        compile_wasm = "_ZN2v88internal4wasm10WasmEngine11SyncCompileEPNS0_7IsolateENS1_19WasmEnabledFeaturesE\
            NS1_18CompileTimeImportsEPNS1_12ErrorThrowerENS_4base11UniqueArrayIKhEE\
            NSt4__Cr17basic_string_viewIcNSD_11char_traitsIcEEEE",
        compile_wasm_later = "_ZN2v88internal4wasm10WasmEngine12AsyncCompileEPNS0_7IsolateENS1_19WasmEnabledFeaturesE\
            NS1_18CompileTimeImportsENSt4__Cr10shared_ptrINS1_25CompilationResultResolverEEENS_4base11UniqueArrayIKhEEPKc",
        new_wasm_module = "_ZN2v88internal16WasmModuleObject3NewEPNS0_7IsolateENS0_12DirectHandleINS0_6ScriptEEE",
    }
    used {
        literal_map = "_ZN2v88internal7Factory25ObjectLiteralMapFromCacheENS0_12DirectHandleINS0_13NativeContextEEEi",
        construct_root_allocator = "_ZN2v88internal23StrongRootAllocatorBaseC1EPNS_7IsolateE",
        allocate_roots = "_ZN2v88internal23StrongRootAllocatorBase13allocate_implEm",
        deallocate_roots = "_ZN2v88internal23StrongRootAllocatorBase15deallocate_implEPmm",
        set_date = "_ZN2v88internal6JSDate8SetValueEPNS0_7IsolateEd",
        new_filler = "_ZN2v88internal7Factory15NewFillerObjectEiNS0_19AllocationAlignmentENS0_14AllocationTypeENS0_16AllocationOriginE",
        write_barrier = "_ZN2v88internal12WriteBarrier8ForRangeINS0_14FullObjectSlotEEEvPNS0_4HeapENS0_6TaggedINS0_10HeapObjectEEET_S9_",
        ephemeron_key_barrier = "_ZN2v88internal12WriteBarrier32EphemeronKeyWriteBarrierFromCodeEmmPNS0_7IsolateE",
        identity_hash = "_ZN2v88internal10JSReceiver15GetIdentityHashEv",
        make_immutable = "_ZN2v88internal13JSArrayBuffer13MakeImmutableEPNS0_7IsolateE",
        create_extension = "_ZN2v88internal13JSArrayBuffer15CreateExtensionEPNS0_7IsolateE\
            NSt4__Cr10shared_ptrINS0_12BackingStoreEEE",
        new_raw_string = "_ZN2v88internal11FactoryBaseINS0_7FactoryEE19NewRawOneByteStringEj\
            NS0_14AllocationTypeENS0_14AllocationHintE",
        set_stack_limit = "_ZN2v87Isolate13SetStackLimitEm",
        collect_garbage = "_ZN2v88internal4Heap14CollectGarbageENS0_15AllocationSpaceENS0_23GarbageCollectionReasonE\
            NS_15GCCallbackFlagsENS_4base11StrongAliasINS0_24PerformHeapLimitCheckTagEbEE\
            NS6_INS0_37PerformIneffectiveMarkCompactCheckTagEbEE",
        archive_handles = "_ZN2v88internal22HandleScopeImplementer13ArchiveThreadEPc",
        restore_handles = "_ZN2v88internal22HandleScopeImplementer13RestoreThreadEPc",
        free_handles = "_ZN2v88internal22HandleScopeImplementer19FreeThreadResourcesEv",
        archive_top = "_ZN2v88internal7Isolate13ArchiveThreadEPc",
        restore_top = "_ZN2v88internal7Isolate13RestoreThreadEPc",
        initialize_top = "_ZN2v88internal7Isolate21InitializeThreadLocalEv",
        archive_relocatables = "_ZN2v88internal11Relocatable12ArchiveStateEPNS0_7IsolateEPc",
        restore_relocatables = "_ZN2v88internal11Relocatable12RestoreStateEPNS0_7IsolateEPc",
        set_thread_stack_start = "_ZN2v84base5Stack26SetCurrentThreadStackStartENS1_9StackSlotE",
        set_heap_stack_start = "_ZN2v88internal4Heap13SetStackStartEv",
        throw_termination = "_ZN2v88internal7Isolate18TerminateExecutionEv",
        hash_characters = "_ZN2v88internal12StringHasher20HashSequentialStringIhEEjPKT_jNS0_8HashSeedEPb",
        throw_stack_overflow = "_ZN2v88internal7Isolate13StackOverflowEv",
        find_flag = "_ZN2v88internal14FindFlagByNameEPKc",
        microtask_count_offset = "_ZN2v88internal14MicrotaskQueue11kSizeOffsetE",
        serialize_wasm = "_ZN2v818CompiledWasmModule9SerializeEv",
        deserialize_wasm = "_ZN2v88internal4wasm23DeserializeNativeModuleEPNS0_7IsolateENS1_19WasmEnabledFeaturesE\
            NS_4base6VectorIKhEERNS5_11UniqueArrayIS7_EERKNS1_18CompileTimeImportsE\
            NSt4__Cr17basic_string_viewIcNSF_11char_traitsIcEEEE",
        new_array = "_Znam",
        delete_array = "_ZdaPv",
        // These serve only the checks.
        wasm_engine = "_ZN2v88internal4wasm13GetWasmEngineEv",
        wasm_features = "_ZN2v88internal4wasm19WasmEnabledFeatures11FromIsolateEPNS0_7IsolateE",
        first_archive = "_ZN2v88internal13ThreadManager21FirstThreadStateInUseEv",
        debug_archive_bytes = "_ZN2v88internal5Debug21ArchiveSpacePerThreadEv",
        collect_all_garbage = "_ZN2v88internal4Heap26CollectAllAvailableGarbageENS0_23GarbageCollectionReasonE",
        int32_value = "_ZNK2v85Value10Int32ValueENS_5LocalINS_7ContextEEE",
    }
}
