//! The few symbols that Ada, compiled by GCC, wants from libstdc++ and does not find in V8's C++ library.
//! With these the linker leaves libstdc++ out, whose loading would add to every start.
//! If another compiler wants more, the linker takes them from libstdc++ and all still works.
#![allow(unsafe_code, reason = "defines C++ symbols")]

macro_rules! define {
    ($body:expr, $($name:ident = $symbol:literal),+) => {$(
        // SAFETY: the name is one of libstdc++'s own, which nothing else in the binary uses or defines.
        // In the C calling convention, a function may ignore its arguments.
        #[unsafe(export_name = $symbol)]
        extern "C" fn $name() {
            $body
        }
    )+};
}

// Ada includes <iostream>, which asks for the standard streams to be set up, but it never uses them.
define!(
    (),
    open_streams = "_ZNSt8ios_base4InitC1Ev",
    close_streams = "_ZNSt8ios_base4InitD1Ev",
    link_streams = "_ZSt21ios_base_library_initv"
);

// These mean a bug in Ada. An exception could not cross into Rust, and would abort too.
define!(
    std::process::abort(),
    throw_logic_error = "_ZSt19__throw_logic_errorPKc",
    throw_length_error = "_ZSt20__throw_length_errorPKc",
    throw_out_of_range = "_ZSt24__throw_out_of_range_fmtPKcz"
);
