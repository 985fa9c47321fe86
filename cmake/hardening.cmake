# What dpkg-buildflags gives under hardening=+all, as far as the system has it.
if(SNAPRELAY_HARDEN AND NOT SNAPRELAY_SANITIZE)
  add_compile_options(-fstack-protector-strong -Wformat -Werror=format-security)
  # Fortified calls need the optimiser. Ubuntu's compiler defines the macro by itself.
  add_compile_options("$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
  if(WIN32)
    add_link_options(-fstack-protector-strong LINKER:--dynamicbase,--nxcompat,--high-entropy-va)
  elseif(NOT APPLE)
    include(CheckPIESupported)
    check_pie_supported(LANGUAGES CXX)
    add_link_options(LINKER:-z,relro,-z,now)
  endif()
endif()
