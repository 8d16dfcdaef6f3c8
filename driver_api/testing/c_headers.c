// Compiled as strict C11, to show that a C host can include the headers.

#include "davit/abi_remedy.h"
#include "davit/davit.h"

DavitLaunchPlan LaunchPlanFromC(void) {
  const DavitLaunchPlan launch = DAVIT_LAUNCH_PLAN_INIT;
  return launch;
}
